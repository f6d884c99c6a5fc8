"""From all the rules that mining finds, the few that luck and other rules do not explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import permutations

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.honesty import Judge, smoothed
from recommender.rules.habits.items import Item, meeting
from recommender.rules.habits.scans import contrast
from recommender.rules.mining import Found, Mined, MiningLimitError, mine
from recommender.rules.rule import CIRCLE, CONTACT, RELATIONSHIP

LONGEST = 4
MOST_CANDIDATES = 2000  # the strongest mined rules, of which a few are kept
SOCIAL = {CONTACT, CIRCLE, RELATIONSHIP}


@dataclass(frozen=True, slots=True)
class Habit:
    items: tuple[Item, ...]
    label: int
    mask: Array
    confidence: float


def select(judge: Judge, items: Sequence[Item], confidence: float, least: int) -> list[Habit]:
    """Takes the rule with the most evidence among the cases not yet explained, and so on."""
    cases = judge.cases
    mined = _mined(cases, items, confidence, least)
    kept, heap, open_ = [], [], dict[int, Array]()
    totals, size = np.bincount(cases.labels, cases.counts).tolist(), float(cases.counts.sum())
    for n, one in enumerate(mined):
        own = tuple(items[at] for at in one.items)
        if own:
            evidence = contrast(float(one.hits), float(one.cases), totals[one.label], size)
            heap.append((judge.cost(own) - evidence, n, own, one.label))
        else:
            mask = meeting((), len(cases.labels))
            kept.append(
                Habit((), one.label, mask, judge.confidence((), one.label, mask, cases.weights))
            )
    heap = sorted(entry for entry in heap if entry[0] < 0)[:MOST_CANDIDATES]
    while heap:
        _, n, own, label = heappop(heap)
        mask = meeting(own, len(cases.labels))
        weights = open_.get(label, cases.weights)
        worth = judge.worth(own, label, mask, weights)
        if worth <= 0:
            continue
        if heap and -worth > heap[0][0]:
            heappush(heap, (-worth, n, own, label))
        elif (sure := judge.confidence(own, label, mask, weights)) >= confidence:
            kept.append(Habit(own, label, mask, sure))
            open_[label] = weights * ~mask
    return _needed(judge, kept)


def completed(
    judge: Judge, items: Sequence[Item], habits: list[Habit], confidence: float, least: int
) -> list[Habit]:
    """With every other rule over these items that holds beyond luck, and has none more general.

    `select` settles how time and contacts are cut. It keeps one of two rules that cover the same
    cases, though a question may give the facts of the other alone.
    """
    cases = judge.cases
    candidates = [
        (tuple(items[at] for at in one.items), one.label, one.cases)
        for one in _mined(cases, items, confidence, least)
    ]
    kept = [*habits]
    for own, label, _ in sorted(candidates, key=lambda one: (len(one[0]), -one[2])):
        if any(habit.label == label and _implied(habit.items, own) for habit in kept):
            continue
        mask = meeting(own, len(cases.labels))
        if own and judge.worth(own, label, mask, cases.weights) > 0:
            sure = judge.confidence(own, label, mask, cases.weights)
            kept += [Habit(own, label, mask, sure)] if sure >= confidence else []
    return [
        one
        for one in kept
        if not any(
            other is not one and other.label == one.label and _implied(other.items, one.items)
            for other in kept
        )
    ]


def _implied(wide: Sequence[Item], narrow: Sequence[Item]) -> bool:
    """As a circle is by one of its contacts, or a window by one within it."""

    def within(one: Item, other: Item) -> bool:
        names = {one.condition.attribute, other.condition.attribute}
        return (len(names) == 1 or names <= SOCIAL) and not (one.mask & ~other.mask).any()

    return all(any(within(one, other) for one in narrow) for other in wide)


def unexplained(cases: Cases, habit: Habit, habits: Sequence[Habit]) -> Array:
    """The weights, less the cases that another habit with the same activity covers."""
    alike = [other.mask for other in habits if other.label == habit.label and other is not habit]
    return np.where(np.any(alike, 0), 0, cases.weights) if alike else cases.weights


def overrides(cases: Cases, habits: Sequence[Habit]) -> list[tuple[int, int]]:
    """(winner, loser) where two disagree and the cases that both cover favour one."""
    pairs = []
    for (i, one), (j, other) in permutations(enumerate(habits), 2):
        if one.label != other.label:
            both = one.mask & other.mask
            votes = np.bincount(cases.labels[both], cases.faded[both], len(cases.activities))
            if votes[one.label] - votes[other.label] > 1:
                pairs.append((i, j))
    return pairs


def _mined(cases: Cases, items: Sequence[Item], confidence: float, least: int) -> list[Found]:
    """A rule that barely passes may yet fail the judge, so it must not hide sharper ones."""
    mined = [*_mined_at(cases, items, confidence, least)]
    sharp = (1 + confidence) / 2
    if any(one.confidence < sharp for one in mined):
        mined += _mined_at(cases, items, sharp, least)
    return [*dict.fromkeys(mined)]


def _mined_at(cases: Cases, items: Sequence[Item], confidence: float, least: int) -> Mined:
    names = [item.condition.attribute for item in items]
    masks = np.array([item.mask for item in items], bool).reshape(len(items), len(cases.labels))
    totals, longest = np.bincount(cases.labels, cases.faded), LONGEST
    while True:
        try:
            return mine(
                masks.T,
                [names.index(name) for name in names],
                cases.labels,
                support=min(least / cases.counts.sum(), 1),
                confidence=confidence,
                longest=longest,
                counts=cases.counts,
                weights=cases.faded / np.maximum(cases.counts, 1),
                prior=totals / totals.sum() / 2,  # lenient: the judge has the last word
                unconditional=smoothed(totals.max(), totals.sum()) >= confidence,
            )
        except MiningLimitError:
            longest -= 1  # there are too few items for rules of one to reach the limit


def _needed(judge: Judge, habits: list[Habit]) -> list[Habit]:
    """Without those that later ones made redundant, as a circle does one of its contacts."""
    for habit in sorted(habits, key=lambda one: one.mask.sum()):
        weights = unexplained(judge.cases, habit, habits)
        if (
            habit.items
            and weights is not judge.cases.weights
            and judge.worth(habit.items, habit.label, habit.mask, weights) <= 0
        ):
            habits = [other for other in habits if other is not habit]
    return habits
