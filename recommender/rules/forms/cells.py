"""An attribute's values, cut into the cells that no condition tells apart."""

from collections.abc import Iterable, Sequence
from math import inf, isfinite, ulp

import numpy as np

from recommender.rules.conditions import Among, Between, quoted
from recommender.rules.rule import Condition
from recommender.rules.tables.ruleset import degree
from recommender.rules.tables.table import Array, Column, Table


class Categories:
    """A cell for each value that a condition names, one for any other, and one for unknown."""

    def __init__(self, name: str, conditions: Iterable[Condition]) -> None:
        self.name = name
        self.named = sorted({v for c in conditions if isinstance(c, Among) for v in c.values})
        self.size = len(self.named) + 2
        self._places = {value: place for place, value in enumerate(self.named)}

    def of(self, column: Column) -> Array:
        cells = [self._places.get(value, self.size - 2) for value in column.categories or ()]
        return np.array([*cells, self.size - 1])[column.values]

    def judge(self, condition: Condition) -> tuple[Array, Array]:
        """For each cell: whether the condition fails there, and whether it may hold in part."""
        other = "".join(self.named) + "?"
        fails = [not condition.holds(value) for value in (*self.named, other, None)]
        return np.array(fails), np.zeros(self.size, bool)

    def describe(self, cells: Sequence[int]) -> str:
        other, unknown = self.size - 2 in cells, self.size - 1 in cells
        values = tuple(value for cell, value in enumerate(self.named) if (cell in cells) != other)
        return str(Among(self.name, values, other, unknown))


class Intervals:
    """A cell up to each bound, one above the last, and one for unknown."""

    def __init__(self, name: str, conditions: Sequence[Condition]) -> None:
        self.name = name
        self._range = next((type(c) for c in conditions if isinstance(c, Between)), Between)
        edges = {edge for c in conditions for zone in _zones(c) for edge in zone}
        self.edges = np.array(sorted(edges))
        self.size = len(edges) + 2
        above = np.nextafter(max(edges, default=0), inf)
        self._samples = np.array([*self.edges, above, np.nan])

    def of(self, column: Column) -> Array:
        return np.where(column.unknown, self.size - 1, self.edges.searchsorted(column.values))

    def judge(self, condition: Condition) -> tuple[Array, Array]:
        """For each cell: whether the condition fails there, and whether it may hold in part."""
        blurred = np.zeros(self.size, bool)
        for low, high in _zones(condition):
            blurred |= (low < self._samples) & (self._samples <= high)
        met = degree(condition, Table({self.name: Column(self._samples)}, self.size))
        return (met == 0) & ~blurred, blurred

    def describe(self, cells: Sequence[int]) -> str:
        bounds, known = [-inf, *self.edges.tolist(), inf], set(cells) - {self.size - 1}
        starts = [bounds[cell] for cell in sorted(known) if cell - 1 not in known]
        ends = [bounds[cell + 1] for cell in sorted(known) if cell + 1 not in known]
        parts = [
            f"{quoted(self.name)} is not unknown"
            if (low, high) == (-inf, inf)
            else str(self._range(self.name, float(f"{low:.13g}"), float(f"{high:.13g}")))
            for low, high in zip(starts, ends, strict=True)
        ]
        if self.size - 1 in cells:
            parts.append("unknown" if parts else f"{quoted(self.name)} is unknown")
        return " or ".join(parts)


def _zones(condition: Condition) -> list[tuple[float, float]]:
    """The span over which each bound is blurred, a little widened to be safe from rounding."""
    if not isinstance(condition, Between):
        return []
    bounds = (condition.low, condition.low_blur), (condition.high, condition.high_blur)
    spans = [(at, blur and blur + 8 * ulp(abs(at) + blur)) for at, blur in bounds if isfinite(at)]
    return [(at - reach, at + reach) for at, reach in spans]
