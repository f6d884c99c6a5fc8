"""The inner loop of every learner: each attribute's best test, from one pass over the rows."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from recommender.rules.tables.cases import Cases, Term
from recommender.rules.tables.scales import SLOTS, Bins
from recommender.rules.tables.table import Array

# What a test is judged by. The last two want labels of 0 and 1, and judge the side that is kept.
ENTROPY, FOIL, PRECISION = range(3)


@dataclass(frozen=True, eq=False)
class Scan:
    """One entry for each attribute."""

    cases: Cases
    merit: Array  # in bits over all the rows, or a precision; −inf if there is no test
    cost: Array  # log₂ of the number of tests like it
    spread: Array  # the entropy of the branches' sizes, in bits over all the rows
    sides: Array  # each slot's branch, from 1; 0 if no row is in the slot
    widest: Array  # the branch for values that none of the rows has, or 0

    def branches(self, attribute: int) -> list[Term]:
        """The test's outcomes. For a rule, the first is the one to keep."""
        scale = self.cases.scales[attribute]
        sides = self.sides[attribute, : scale.size].copy()
        if isinstance(scale, Bins):
            _bridge(sides[:-1], scale.cuts)
        sides[sides == 0] = self.widest[attribute]
        return [Term(attribute, (sides == i).tobytes()) for i in range(1, sides.max() + 1)]


def _bridge(sides: Array, cuts: Array) -> None:
    """Put the threshold midway through the empty slots between the two sides."""
    held = sides.nonzero()[0]
    first, last = sides[held[0]], sides[held[-1]]
    below = np.count_nonzero(sides == first)
    if first != last:
        low, high = held[below - 1], held[below] - 1
        cut = low + np.abs(cuts[low : high + 1] - (cuts[low] / 2 + cuts[high] / 2)).argmin()
        sides[: cut + 1], sides[cut + 1 :] = first, last
    else:
        sides[:] = first


def scan(
    cases: Cases,
    rows: Array,
    labels: Array,
    measure: int,
    *,
    grouped: bool,
    least: int = 1,
    z: float = 0,
    among: Array | None = None,
) -> Scan:
    """`labels` are those of `rows`. Categories are split in two groups if `grouped`, and else taken
    one by one. A side needs `least` rows. PRECISION is lowered by `z` standard errors."""
    width, classes = len(cases.scales), len(cases.classes) if measure == ENTROPY else 2
    found, sides = np.zeros((4, width)), np.zeros((width, SLOTS), np.int16)
    found[0] = -np.inf
    _scan(
        cases.codes, rows, labels, np.arange(width) if among is None else among,
        cases.sizes, cases.numeric, cases.logs, measure, bool(grouped), int(least), float(z),
        np.empty((SLOTS + 2, classes + 1), np.int64), np.empty(SLOTS, np.int64), found, sides,
    )  # fmt: skip
    return Scan(cases, found[0], found[1], found[2], sides, found[3])


_LEFT, _ALL = SLOTS, SLOTS + 1  # rows of `counts` after the slots'; its last column is the total


@njit(cache=True, nogil=True)
def _scan(
    codes: Array, rows: Array, labels: Array, among: Array,
    sizes: Array, numeric: Array, logs: Array, measure: int, grouped: bool, least: int, z: float,
    counts: Array, order: Array, found: Array, sides: Array,
) -> None:  # fmt: skip
    """Every two-way test is a prefix of some order of the slots."""
    n, classes = len(rows), counts.shape[1] - 1
    for a in among:
        held = _count(codes[a], rows, labels, sizes[a], counts, order)
        if held < 2:
            continue
        if measure == ENTROPY and not (numeric[a] or grouped):
            _fan_out(counts, order, held, least, logs, found, sides, a)
            continue
        single, best = not (numeric[a] or grouped), -np.inf
        gaps = order[held - 1] == sizes[a] - 1
        for turn in range(4 if numeric[a] else classes):
            if numeric[a]:
                _turn(order, held, gaps, turn)
                if (turn % 2 and not gaps) or (turn > 1 and measure == ENTROPY):
                    continue
            elif counts[_ALL, turn] and (turn or classes > 2):
                _sort_by_share(order, held, counts, turn)
            else:
                continue
            choices, taken = 0.0, 0
            for j in range(held - 1 + single):
                for c in range(classes + 1):
                    counts[_LEFT, c] = counts[order[j], c] + (
                        counts[_LEFT, c] if j and not single else 0
                    )
                left = counts[_LEFT, classes]
                choices += logs[held - j] - logs[j + 1]
                if left < least or (measure == ENTROPY and n - left < least):
                    continue
                merit = _merit(counts, logs, measure, z)
                cost = logs[held - 1] if numeric[a] or single else choices - 1
                net = merit if measure == PRECISION else merit - cost
                if net > best:
                    best, taken, found[0, a], found[1, a] = net, j + 1, merit, cost
                    found[2, a] = n * logs[n] - left * logs[left] - (n - left) * logs[n - left]
                    wider = 0 if numeric[a] else 2 * taken - held
                    found[3, a] = 1 if not single and (wider or 2 * left - n) > 0 else 2
            for j in range(held if taken else 0):
                sides[a, order[j]] = 1 if j == taken - 1 or (j < taken and not single) else 2


@njit(cache=True)
def _count(codes: Array, rows: Array, labels: Array, size: int, counts: Array, order: Array) -> int:
    """Fill `counts`, and `order` with the slots that hold rows. Returns how many do."""
    classes, held = counts.shape[1] - 1, 0
    for c in range(classes + 1):
        counts[_ALL, c] = 0
        for slot in range(size):
            counts[slot, c] = 0
    for i in range(len(rows)):
        counts[codes[rows[i]], labels[i]] += 1
    for slot in range(size):
        for c in range(classes):
            counts[slot, classes] += counts[slot, c]
            counts[_ALL, c] += counts[slot, c]
        if counts[slot, classes]:
            order[held] = slot
            held += 1
    counts[_ALL, classes] = len(rows)
    return held


@njit(cache=True)
def _turn(order: Array, held: int, gaps: bool, turn: int) -> None:
    """Step through: rising then unknown, unknown then rising, and the same two falling."""
    if turn == 2:
        for i in range(held // 2):
            order[i], order[held - 1 - i] = order[held - 1 - i], order[i]
    elif turn and gaps:
        for i in range(held - 1, 0, -1):
            order[i], order[i - 1] = order[i - 1], order[i]


@njit(cache=True)
def _sort_by_share(order: Array, held: int, counts: Array, label: int) -> None:
    for i in range(1, held):
        for j in range(i, 0, -1):
            slot, before = order[j], order[j - 1]
            if counts[slot, label] * counts[before, -1] <= counts[before, label] * counts[slot, -1]:
                break
            order[j], order[j - 1] = before, slot


@njit(cache=True)
def _merit(counts: Array, logs: Array, measure: int, z: float) -> float:
    left, n = counts[_LEFT, -1], counts[_ALL, -1]
    if measure == ENTROPY:
        gain = n * logs[n] - left * logs[left] - (n - left) * logs[n - left]
        for c in range(counts.shape[1] - 1):
            x, both = counts[_LEFT, c], counts[_ALL, c]
            gain += x * logs[x] + (both - x) * logs[both - x] - both * logs[both]
        return float(gain)
    hits, wanted = counts[_LEFT, 1], counts[_ALL, 1]
    if hits * n < wanted * left + (measure == FOIL):
        return -np.inf
    if measure == FOIL:
        return float(hits * (logs[hits] - logs[left] - logs[wanted] + logs[n]))
    margin = z * np.sqrt(hits * (left - hits) / left + z * z / 4)
    # Wilson's lower bound, with ties going to the test that covers more.
    return float((hits + z * z / 2 - margin) / (left + z * z) + 1e-9 * hits / n)


@njit(cache=True)
def _fan_out(
    counts: Array, order: Array, held: int, least: int, logs: Array,
    found: Array, sides: Array, a: int,
) -> None:  # fmt: skip
    """A branch for each category, of which two must have `least` rows."""
    n, large = counts[_ALL, -1], 0
    gain = spread = n * logs[n]
    for c in range(counts.shape[1] - 1):
        gain -= counts[_ALL, c] * logs[counts[_ALL, c]]
        for j in range(held):
            gain += counts[order[j], c] * logs[counts[order[j], c]]
    for j in range(held):
        size = counts[order[j], -1]
        gain, spread = gain - size * logs[size], spread - size * logs[size]
        large += size >= least
        sides[a, order[j]] = j + 1
    if large >= 2:
        found[0, a], found[2, a] = gain, spread
