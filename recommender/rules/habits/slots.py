"""Cutting the week by behaviour: slots are merged into runs, and the best run becomes a window."""

from math import inf

import numpy as np
from numba import njit

from recommender.affinity.products import Array
from recommender.rules.habits.scans import contrast, stakes, stretch
from recommender.rules.week import DAY

CELL = 5  # minutes; the bounds of a window are multiples of it
CELLS = DAY // CELL
QUARTERS = DAY // 15
HITS, CASES = 0, 1
SIZES = np.array([480, 240, 120, 60, 30, 15]) // 15  # of slots, in quarters of an hour
LUCK = 5.0  # a run with less evidence adds nothing to the coverage of its slot size
WEAKEST = 3.0  # and one with less than this is not worth fitting
SPARSE = 0.15  # of a window's density of hits, below which an hour or a day does not join it

# Sets of days are bits, Monday the lowest. Each day is cut alone, and these are cut pooled.
_WORKDAYS, _WEEKEND, _ALL = 0b0011111, 0b1100000, 0b1111111
_GROUPS = np.array([_ALL, _WORKDAYS, _WEEKEND, *(1 << day for day in range(7))])


def _days_cost(days: int) -> float:
    named = {_ALL: 0.0, _WORKDAYS: 0.5, _WEEKEND: 1.0}
    ends = (days ^ (days >> 1 | (days & 1) << 6)).bit_count()
    return named.get(days, 2.0 if days.bit_count() == 1 else 2.5 + ends / 2)


# The evidence that a window needs: more for odd days and odd minutes, of which there are more.
DAYS_COSTS = np.array([_days_cost(days) for days in range(128)])
BOUND_COSTS = 2.0 + np.tile([0, 2, 2, 1, 2, 2, 0.5, 2, 2, 1, 2, 2], 25)


@njit(cache=True, nogil=True)
def best_window(
    rows: Array, minutes: Array, hit: Array, weights: Array, wanted: float
) -> tuple[float, float, int, int, int]:
    """The evidence for the best window less its cost; the cost; and its days, start and end."""
    quarters = np.zeros((len(_GROUPS), QUARTERS + 1, 2))
    for row in rows:
        day, at = minutes[row] // DAY, minutes[row] % DAY // 15 + 1
        for group in (0, 1 + day // 5, 3 + day):
            quarters[group, at, HITS] += weights[row] * hit[row]
            quarters[group, at, CASES] += weights[row]
    for at in range(QUARTERS):
        for group in range(len(_GROUPS)):
            quarters[group, at + 1, HITS] += quarters[group, at, HITS]
            quarters[group, at + 1, CASES] += quarters[group, at, CASES]
    score, days, start, end = _best_run(quarters, wanted)
    if score < WEAKEST:
        return -inf, 0.0, days, start, end
    week = np.zeros((10 * CELLS + 1, 2))  # from the Sunday before to the Tuesday after
    for row in rows:
        for at in range((minutes[row] // CELL + CELLS) % (7 * CELLS), 10 * CELLS, 7 * CELLS):
            week[at + 1, HITS] += weights[row] * hit[row]
            week[at + 1, CASES] += weights[row]
    for at in range(10 * CELLS):
        week[at + 1, HITS] += week[at, HITS]
        week[at + 1, CASES] += week[at, CASES]
    timed = _fitted(week, wanted, (days, start, end))
    whole = _fitted(week, wanted, (days, end, end))
    return timed if wanted or timed[0] > whole[0] else whole


@njit(cache=True, nogil=True)
def _best_run(quarters: Array, wanted: float) -> tuple[float, int, int, int]:
    """The strongest run of the slot size that covers most at the wanted confidence.

    `quarters` holds running totals through the day, for each group of days.
    """
    won, lost = stakes(0.0, 0.0, quarters[0, -1, HITS], quarters[0, -1, CASES], wanted)
    most, chosen = -1.0, (-inf, 0, 0, 0)
    for size in SIZES:
        coverage, strongest = 0.0, (-inf, 0, 0, 0)
        for group in range(len(_GROUPS)):
            start, end, score = 0, 0, 0.0
            for at in range(0, QUARTERS + 1 if quarters[group, -1, HITS] > 2 else 0, size):
                after = min(at + size, QUARTERS)
                hits = quarters[group, after, HITS] - quarters[group, at, HITS]
                cases = quarters[group, after, CASES] - quarters[group, at, CASES]
                gain = hits * won + (cases - hits) * lost
                if gain > 1e-9:  # the activity dominates this slot
                    start, end, score = start if score else at, after, score + gain
                elif score and (cases > 1e-9 or after == at):
                    hits = quarters[group, end, HITS] - quarters[group, start, HITS]
                    cases = quarters[group, end, CASES] - quarters[group, start, CASES]
                    score -= DAYS_COSTS[_GROUPS[group]]
                    if score > LUCK and hits >= wanted * cases:
                        coverage += hits
                    if score > strongest[0]:
                        strongest = score, _GROUPS[group], 3 * start, 3 * end
                    score = 0.0
        if coverage > most or (coverage == most and strongest[0] > chosen[0]):
            most, chosen = coverage, strongest
    return chosen


@njit(cache=True, nogil=True)
def _fitted(
    week: Array, wanted: float, seed: tuple[int, int, int]
) -> tuple[float, float, int, int, int]:
    """Fits bounds to days and days to bounds, in turn. An empty seed stands for whole days."""
    days, start, end = seed
    movable = start < end
    if not movable:
        start, end = 0, CELLS
    all_hits, all_cases = week[7 * CELLS, HITS], week[7 * CELLS, CASES]
    scores, daily, sums = np.zeros(CELLS), np.zeros((7, 2)), np.zeros(128)
    hits = cases = density = 0.0
    for turn in range(5):
        won, lost = stakes(hits, cases, all_hits, all_cases, wanted)
        rent = SPARSE * density * won  # of each cell
        if movable:
            origin = (start + end - CELLS) // 2  # so that the window may grow across midnight
            scores.fill(0)
            for day in range(7):
                for cell in range(CELLS if days >> day & 1 else 0):
                    at = (day + 1) * CELLS + origin + cell
                    scores[cell] += (week[at + 1, HITS] - week[at, HITS]) * (won - lost)
                    scores[cell] += (week[at + 1, CASES] - week[at, CASES]) * lost - rent
            start, end = stretch(scores, BOUND_COSTS[origin % 12 :].copy())
            start, end = (start + origin) % CELLS, (start + origin) % CELLS + end - start
        for day in range(7):
            for tally in (HITS, CASES):
                at = (day + 1) * CELLS
                daily[day, tally] = week[at + end, tally] - week[at + start, tally]
            score = daily[day, HITS] * (won - lost) + daily[day, CASES] * lost - 1e-6
            score -= rent * (end - start)
            for others in range(1 << day):
                sums[others | 1 << day] = sums[others] + score
        days, before, hits, cases = 1, hits, 0.0, 0.0
        for some in range(2, 128):
            if sums[some] - DAYS_COSTS[some] > sums[days] - DAYS_COSTS[days]:
                days = some
        density = 0.0  # on the busiest day
        for day in range(7):
            hits += daily[day, HITS] * (days >> day & 1)
            cases += daily[day, CASES] * (days >> day & 1)
            density = max(density, daily[day, HITS] * (days >> day & 1) / max(end - start, 1))
        if turn and hits == before:
            break
    cost = DAYS_COSTS[days] + (BOUND_COSTS[start % 12] + BOUND_COSTS[end % 12] if movable else 1.0)
    return contrast(hits, cases, all_hits, all_cases) - cost, cost, days, start * CELL, end * CELL
