"""Windows of time and ranges of numbers, fitted within each place, circle or other scope."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.axes import Axis, axes
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.items import Item
from recommender.rules.habits.scans import contrast, promising
from recommender.rules.habits.scopes import Scope

MOST_ROUNDS = 6  # stretches of one axis, for one activity in one scope
ANY_SHARE = 0.0
CLEAR = 8.0  # evidence, beyond all costs, that luck does not give


@dataclass(frozen=True, slots=True)
class Stretch:
    item: Item
    scope: Scope
    label: int
    evidence: float  # less the costs of the item and the scope
    hint: bool  # the activity stands out here, but is no clear habit yet


class Surveyor:
    """Searches scopes, widest first. What a clear habit explains is not searched again."""

    def __init__(self, cases: Cases, confidence: float) -> None:
        self._cases, self._confidence, self.axes = cases, confidence, axes(cases)
        self._totals = np.bincount(cases.labels, cases.weights)
        self._hits: dict[int, Array] = {}
        self._open: dict[int, Array] = {}

    def survey(self, scopes: Iterable[Scope], only: int | None = None) -> list[Stretch]:
        """For every activity, or only one."""
        cases, found = self._cases, list[Stretch]()
        searches = [
            (scope, label)
            for scope in (scopes if self.axes else ())
            for label in promising(
                scope.rows, cases.labels, cases.weights, self._totals, scope.cost
            )
            if only is None or label == only
        ]
        for _, label in searches:
            if label not in self._hits:
                self._hits[label], self._open[label] = cases.labels == label, cases.weights.copy()
        for scope, label in [(s, a) for s, a in searches if not self._settled(s.rows, a, s.cost)]:
            for axis in self.axes:
                if axis.name not in scope.attributes:
                    found += self._along(axis, scope, label)
        return found

    def _along(self, axis: Axis, scope: Scope, label: int) -> list[Stretch]:
        """A hint may be two habits and the gap between, so it is followed by a strict search."""
        found = list(self._peeled(axis, scope, label, ANY_SHARE))
        if any(one.hint for one in found):
            found += self._peeled(axis, scope, label, min(1 - (1 - self._confidence) / 4, 0.99))
        return found

    def _peeled(self, axis: Axis, scope: Scope, label: int, wanted: float) -> Iterator[Stretch]:
        rows = scope.rows[axis.known[scope.rows]]
        for _ in range(MOST_ROUNDS):
            if not (fit := axis.fit(rows, self._hits[label], self._open[label], wanted)):
                return
            item, evidence = fit
            inside = item.mask[rows]
            hint = not self._settled(rows[inside], label, scope.cost + item.cost)
            yield Stretch(item, scope, label, evidence - scope.cost, hint)
            rows = rows[~inside]

    def _tally(self, rows: Array, label: int) -> tuple[float, float]:
        weights = self._open[label][rows]
        return float(weights @ self._hits[label][rows]), float(weights.sum())

    def _settled(self, rows: Array, label: int, cost: float) -> bool:
        hits, size = self._tally(rows, label)
        if hits < self._confidence * (size + 2):
            return False
        if contrast(hits, size, self._totals[label], self._totals.sum()) < cost + CLEAR:
            return False
        self._open[label][rows] = 0
        return True
