"""An attribute's values as at most 256 slots, the last of which is for unknown values."""

from dataclasses import dataclass
from math import ceil, inf, log10

import numpy as np

from recommender.rules.conditions import Among, Between
from recommender.rules.tables.table import Array, Column

SLOTS = 256
_ID_SHARE, _ID_ROWS = 0.9, 8  # text is an id if this share of at least so many values differ
_EVEN = 64  # cuts that are placed without regard to the classes
_MANY = 32  # among more categories than this, one that is seen once is not named in rules


@dataclass(frozen=True, eq=False)
class Bins:
    """Slot i holds the numbers above cuts[i − 1] and up to cuts[i]."""

    name: str
    gaps: bool  # whether any training value is unknown
    cuts: Array
    centres: Array  # the median of each slot

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    def condition(self, slots: Array) -> Among | Between:
        held, or_unknown = np.flatnonzero(slots[:-1]), bool(slots[-1] and self.gaps)
        if len(held) in (0, self.size - 1):
            return Among(self.name, (), len(held) > 0, or_unknown)
        edges = [-inf, *self.cuts.tolist(), inf]
        return Between(self.name, edges[held[0]], edges[held[-1] + 1], or_unknown)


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


def scaled(name: str, column: Column, labels: Array) -> tuple[Scale, Array] | None:
    """A column's scale and each row's slot, or None if it is empty or an id."""
    unknown = column.unknown
    known, gaps = column.values[~unknown], bool(unknown.any())
    if not len(known):
        return None
    if column.categories is None:
        bins = _bins(name, gaps, known, labels[~unknown])
        return bins, np.where(unknown, bins.size - 1, np.searchsorted(bins.cuts, column.values))
    counts = np.bincount(known)
    distinct = int(np.count_nonzero(counts))
    if len(known) >= _ID_ROWS and distinct >= _ID_SHARE * len(known):
        return None
    common = np.argsort(-counts, kind="stable")[: SLOTS - 2]
    named = np.sort(common[counts[common] > (distinct > _MANY)])
    scale = Categories(
        name, gaps, tuple(column.categories[i] for i in named), len(named) < distinct
    )
    slots = np.full(len(column.categories) + 1, len(named))
    slots[named], slots[-1] = np.arange(len(named)), scale.size - 1
    return scale, slots[column.values]


def _bins(name: str, gaps: bool, known: Array, labels: Array) -> Bins:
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
    cuts = list(map(_between, values[after].tolist(), values[after + 1].tolist(), strict=True))
    ends = np.r_[0, counts.cumsum()[after], len(known)]
    return Bins(name, gaps, np.array(cuts), np.sort(known)[(ends[:-1] + ends[1:]) // 2])


def _between(low: float, high: float) -> float:
    """A number with few digits near the middle."""
    half = high / 2 - low / 2
    middle = round(low + half, ceil(-log10(half) - 1e-9)) if half else low
    return middle if low <= middle < high else low
