"""Searches along one axis for the stretch where an activity stands out. Evidence is in nats."""

from math import inf, log

import numpy as np
from numba import njit

from recommender.affinity.products import Array

PROMISE = 9.0  # about the least that a rule with a window costs
CHANGE = 0.35  # the least rise or fall in an activity's share that counts as a change of habit
LASTING = 10.0  # days on each side of a change, so that a weekend does not pass for one


@njit(cache=True, nogil=True)
def contrast(hits: float, cases: float, all_hits: float, all_cases: float) -> float:
    """The log likelihood ratio for a higher rate in a part than in the rest; 0 if it is not."""
    if hits * all_cases <= all_hits * cases + 1e-9:
        return 0.0
    return _fit(hits, cases) + _fit(all_hits - hits, all_cases - cases) - _fit(all_hits, all_cases)


@njit(cache=True, nogil=True)
def _fit(hits: float, cases: float) -> float:
    if hits < 1e-9 or cases - hits < 1e-9:
        return 0.0
    return hits * log(hits / cases) + (cases - hits) * log(1 - hits / cases)


def promising(rows: Array, labels: Array, weights: Array, totals: Array, cost: float) -> list[int]:
    """The activities for which a perfect stretch of these rows would be evidence enough."""
    within = np.bincount(labels[rows], weights[rows]).tolist()
    size, everything = float(sum(within)), float(totals.sum())
    return [
        label
        for label, hits in enumerate(within)
        if hits > 3
        and contrast(hits, hits, totals[label], everything) > PROMISE + cost
        and (hits > size / 2 or contrast(hits, hits, hits, size) > PROMISE - 3)
    ]


@njit(cache=True, nogil=True)
def stakes(
    hits: float, cases: float, all_hits: float, all_cases: float, wanted: float
) -> tuple[float, float]:
    """What a hit and a miss say for the rate inside a part, at least `wanted`, against the rest."""
    outside = (all_hits - hits + 0.5) / (all_cases - cases + 1)
    inside = (hits + 0.5) / (cases + 1)
    if cases == 0:  # no part has been chosen yet
        inside, outside = (1 + outside) / 2, outside * 0.75
    inside = max(inside, wanted, outside + (1 - outside) / 5)
    return log(inside / outside), log((1 - inside) / (1 - outside))


@njit(cache=True, nogil=True)
def stretch(scores: Array, costs: Array) -> tuple[int, int]:
    """The run of cells with the highest sum, less the costs of its two ends (Kadane).

    Of equal runs the shortest wins, so nothing is claimed where nothing was seen.
    """
    best, start, end, total, begun = -inf, 0, 0, -inf, 0
    for cell in range(len(scores)):
        opening = -costs[cell]
        if opening >= total:
            total, begun = opening, cell
        total += scores[cell] - 1e-6
        closed = total - costs[cell + 1]
        if closed > best:
            best, start, end = closed, begun, cell + 1
    return start, end


@njit(cache=True, nogil=True)
def best_range(
    rows: Array, cells: Array, hit: Array, weights: Array, costs: Array, wanted: float
) -> tuple[float, int, int]:
    """The evidence for the best run of cells, less its costs; and its start and end."""
    size = len(costs) - 1
    hits, cases, scores = np.zeros(size), np.zeros(size), np.zeros(size)
    all_hits = all_cases = within = covered = 0.0
    for row in rows:
        hits[cells[row]] += weights[row] * hit[row]
        cases[cells[row]] += weights[row]
        all_hits += weights[row] * hit[row]
        all_cases += weights[row]
    start = end = 0
    for _ in range(3):
        won, lost = stakes(within, covered, all_hits, all_cases, wanted)
        for cell in range(size):
            scores[cell] = hits[cell] * won + (cases[cell] - hits[cell]) * lost
        start, end = stretch(scores, costs)
        within = covered = 0.0
        for cell in range(start, end):
            within += hits[cell]
            covered += cases[cell]
    return contrast(within, covered, all_hits, all_cases) - costs[start] - costs[end], start, end


@njit(cache=True, nogil=True)
def best_change(
    rows: Array, labels: Array, weights: Array, ages: Array, activities: int
) -> tuple[float, int]:
    """The evidence that some activity took over or gave way, and the first row since."""
    totals, all_cases = np.zeros(activities), 0.0
    for row in rows:
        totals[labels[row]] += weights[row]
        all_cases += weights[row]
    best, since = 0.0, 0
    for label in range(activities):
        all_hits, hits, cases, last = totals[label], 0.0, 0.0, False
        if all_hits < max(3.0, all_cases / 50):
            continue
        for row in rows:
            hit = labels[row] == label
            # The best cut is never inside a streak.
            if hit != last and ages[rows[0]] - LASTING >= ages[row] >= ages[rows[-1]] + LASTING:
                before, after = hits / cases, (all_hits - hits) / (all_cases - cases)
                if abs(before - after) >= CHANGE and max(before, after) > 0.5:
                    evidence = (
                        _fit(hits, cases)
                        + _fit(all_hits - hits, all_cases - cases)
                        - _fit(all_hits, all_cases)
                    )
                    if evidence > best:
                        best, since = evidence, row
            hits, cases, last = hits + weights[row] * hit, cases + weights[row], hit
    return best, since
