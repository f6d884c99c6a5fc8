"""An attribute's values as at most 256 slots, the last of which is for unknown values."""

from dataclasses import dataclass
from math import ceil, floor, inf, log10

import numpy as np

from recommender.rules.conditions import RANGES, Among, Between
from recommender.rules.tables.dates import DAY
from recommender.rules.tables.table import Array, Column, Kind

SLOTS = 256
_EVEN = 64  # cuts that are placed without regard to the classes
_MANY = 32  # among more categories than this, one that is seen once is not named in rules


@dataclass(frozen=True, eq=False)
class Bins:
    """Slot i holds the numbers above cuts[i − 1] and up to cuts[i]."""

    name: str
    gaps: bool  # whether any training value is unknown
    cuts: Array
    centres: Array  # the median of each slot
    kind: Kind

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    def condition(self, slots: Array) -> Among | Between:
        held, or_unknown = np.flatnonzero(slots[:-1]), bool(slots[-1] and self.gaps)
        if len(held) in (0, self.size - 1):
            return Among(self.name, (), len(held) > 0, or_unknown)
        edges = [-inf, *self.cuts.tolist(), inf]
        return RANGES[self.kind](self.name, edges[held[0]], edges[held[-1] + 1], or_unknown)


@dataclass(frozen=True, eq=False)
class Categories:
    """A slot for each value, then one for all that are too rare to name."""

    name: str
    gaps: bool
    values: tuple[str, ...]
    pooled: bool  # whether any training value is too rare to name

    @property
    def size(self) -> int:
        return len(self.values) + 2

    def condition(self, slots: Array) -> Among:
        inside = tuple(v for v, held in zip(self.values, slots, strict=False) if held)
        outside = tuple(v for v, held in zip(self.values, slots, strict=False) if not held)
        negated = bool(slots[-2]) if self.pooled else len(outside) < len(inside)
        values = outside if negated else inside
        return Among(self.name, values, negated, bool(slots[-1] and self.gaps))


type Scale = Bins | Categories


def scaled(name: str, column: Column, labels: Array) -> tuple[Scale, Array]:
    """The scale of a column that is not empty, and each row's slot."""
    unknown = column.unknown
    known, gaps = column.values[~unknown], bool(unknown.any())
    if column.categories is None:
        bins = _bins(name, gaps, known, labels[~unknown], column.kind)
        return bins, np.where(unknown, bins.size - 1, np.searchsorted(bins.cuts, column.values))
    counts = np.bincount(known)
    distinct = int(np.count_nonzero(counts))
    common = np.argsort(-counts, kind="stable")[: SLOTS - 2]
    named = np.sort(common[counts[common] > (distinct > _MANY)])
    scale = Categories(
        name, gaps, tuple(column.categories[i] for i in named), len(named) < distinct
    )
    slots = np.full(len(column.categories) + 1, len(named))
    slots[named], slots[-1] = np.arange(len(named)), scale.size - 1
    return scale, slots[column.values]


def _bins(name: str, gaps: bool, known: Array, labels: Array, kind: Kind) -> Bins:
    """Cut between all values or, if they are too many, at even steps through those where the class
    changes, since the best threshold is one of them. A few more cuts keep every slot narrow."""
    values, which, counts = np.unique(known, return_inverse=True, return_counts=True)
    after = np.arange(len(values) - 1)
    if len(values) >= SLOTS:
        least, most = np.full(len(values), labels.max()), np.zeros(len(values), labels.dtype)
        np.minimum.at(least, which, labels)
        np.maximum.at(most, which, labels)
        after = after[(least[:-1] != most[1:]) | (most[:-1] != least[1:])]
        steps = np.linspace(0, len(after) - 1, min(len(after), SLOTS - 2 - _EVEN)).astype(int)
        after = np.union1d(after[steps], np.linspace(0, len(values) - 2, _EVEN).astype(int))
    between = {"date": _day_between, "time": _time_between}.get(kind, _between)
    cuts = list(map(between, values[after].tolist(), values[after + 1].tolist(), strict=True))
    ends = np.r_[0, counts.cumsum()[after], len(known)]
    return Bins(name, gaps, np.array(cuts), np.sort(known)[(ends[:-1] + ends[1:]) // 2], kind)


def _between(low: float, high: float) -> float:
    """A number with few digits near the middle."""
    half = high / 2 - low / 2
    middle = round(low + half, ceil(-log10(half) - 1e-9)) if half else low
    return (middle if low <= middle < high else low) + 0.0  # never −0


def _day_between(low: float, high: float) -> float:
    return (low + high) // 2


def _time_between(low: float, high: float) -> float:
    """The roundest time in the gap, up to its middle."""
    times = (floor((low + high) / 2 / unit) * unit for unit in (DAY, 3600, 60, 1))
    return next((float(time) for time in times if low <= time), low)


def short_bound(low: float, high: float) -> float:
    """`low` itself if it is short, or else a shorter number that is still under `high`."""
    return low + 0.0 if low % 1 == 0 or float(f"{low:.6g}") == low else _between(low, high)
