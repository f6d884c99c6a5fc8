"""The sets of cases within which windows, ranges and changes are looked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.items import Item, commonest, meeting
from recommender.rules.habits.scans import contrast

MOST_SCOPES = 300  # the largest are kept
MOST_NARROWINGS = 3
SHARPER = 2.0  # the evidence, in nats, that an item makes a difference within a hint


@dataclass(frozen=True, slots=True)
class Scope:
    items: tuple[Item, ...]
    rows: Array  # those that meet the items

    @classmethod
    def of(cls, items: Sequence[Item], size: int) -> Scope:
        return cls(tuple(items), meeting(items, size).nonzero()[0])

    @property
    def attributes(self) -> list[str]:
        return [item.condition.attribute for item in self.items]

    @property
    def cost(self) -> float:
        return sum(item.cost for item in self.items)


def singles(items: Sequence[Item]) -> list[Scope]:
    found = [Scope((item,), item.mask.nonzero()[0]) for item in items]
    return sorted(found, key=lambda scope: -len(scope.rows))[:MOST_SCOPES]


def narrowed(
    cases: Cases, scope: Scope, hint: Item, label: int, items: Sequence[Item]
) -> list[Scope]:
    """The scope with one more item, for the few items that most sharpen a hint found in it."""
    taken = {*scope.attributes, hint.condition.attribute}
    items = [item for item in items if item.condition.attribute not in taken]
    rows = scope.rows[hint.mask[scope.rows]]
    weights = np.array([cases.weights[rows] * (cases.labels[rows] == label), cases.weights[rows]])
    masks = np.array([item.mask[rows] for item in items]).reshape(len(items), len(rows))
    hits, size = weights.sum(1).tolist()
    gains = [contrast(some, of, hits, size) for some, of in (masks @ weights.T).tolist()]
    best = [items[at] for at in commonest(np.array(gains), SHARPER, MOST_NARROWINGS)]
    return [Scope.of((*scope.items, item), len(cases.labels)) for item in best]
