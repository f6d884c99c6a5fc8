"""How far a rule is believed, given that it was found by searching."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import exp, log

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.items import Item, meeting
from recommender.rules.habits.scans import contrast

PRIOR = 2.0  # imagined cases, half of them hits, that every rule starts with
RULE_COST = 3.0  # the evidence that a rule needs beyond that for its conditions, in nats
TERM_COST = 1.0  # for each condition: which attribute it tests
FEW_CASES = 300  # beyond this many, a fitted condition costs more
WITHIN = 0.8  # the share of a rule's cases that a stretch must hold to be its surroundings


def smoothed(hits: float, size: float, imagined: float = PRIOR) -> float:
    return (hits + imagined / 2) / (size + imagined)


class Judge:
    """`stretches` are the windows and ranges in which some activity stands out."""

    def __init__(self, cases: Cases, stretches: Sequence[Item]) -> None:
        self.cases, self._stretches = cases, stretches
        self._masks = np.array([item.mask for item in stretches], bool).reshape(
            len(stretches), len(cases.labels)
        )
        self._sizes = self._masks.sum(1)

    def cost(self, items: Sequence[Item]) -> float:
        """Among more cases, more windows and circles differ, so a lucky one is easier to find."""
        rivals = log(max(len(self.cases.labels) / FEW_CASES, 1)) * any(i.fitted for i in items)
        return RULE_COST + rivals + sum(item.cost + TERM_COST for item in items)

    def worth(self, items: Sequence[Item], label: int, mask: Array, weights: Array) -> float:
        """The evidence for a rule, less its cost."""
        everywhere = float(weights[self.cases.labels == label].sum()), float(weights.sum())
        return float(contrast(*self._tally(label, mask, weights), *everywhere)) - self.cost(items)

    def confidence(self, items: Sequence[Item], label: int, mask: Array, weights: Array) -> float:
        """Its own rate if it truly differs from a more general rule, and otherwise that one's.

        The two are averaged by the chance of each, and the least favourable general rule counts.
        """
        imagined = PRIOR + sum(item.fitted for item in items) / 4
        own = sure = smoothed(*self._tally(label, mask, self.cases.faded), imagined)
        seen = self._tally(label, mask, weights)
        for general, more in self._more_general(items, mask):
            wider = self._tally(label, more, weights)
            needed = max(self.cost(items) - self.cost(general), 0) + log(1 + seen[1]) / 2
            doubt = 1 / (1 + exp(min(contrast(*seen, *wider) - needed, 50)))
            sure = min(sure, own + doubt * (wider[0] / wider[1] - own))
        return sure

    def _more_general(
        self, items: Sequence[Item], mask: Array
    ) -> Iterator[tuple[Sequence[Item], Array]]:
        """With fewer conditions; or a far wider stretch, of which it may be a lucky part."""
        for length in range(len(items)):
            for fewer in combinations(items, length):
                yield fewer, meeting(fewer, len(mask))
        size, fitted = mask.sum(), {item.condition.attribute for item in items if item.fitted}
        around = (self._masks[:, mask].sum(1) >= WITHIN * size) & (self._sizes >= 3 * size)
        for stretch in (self._stretches[at] for at in around.nonzero()[0]):
            if stretch.condition.attribute in fitted:
                yield (stretch,), stretch.mask | mask

    def _tally(self, label: int, mask: Array, weights: Array) -> tuple[float, float]:
        within = weights[mask]
        return float(within[self.cases.labels[mask] == label].sum()), float(within.sum())
