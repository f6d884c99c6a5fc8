"""Time and numbers: the attributes along which a condition's bounds are fitted."""

from math import inf, log

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.items import FEW_NUMBERS, Item, cuts, range_item, roundest
from recommender.rules.habits.scans import best_range
from recommender.rules.habits.slots import best_window
from recommender.rules.week import DAY, TIME, WEEK, During

type Axis = Clock | Gauge
type Fit = tuple[Item, float] | None  # with its evidence, less its cost

GAUGE_CELLS = 200
MARGIN = 0.5  # the evidence beyond its cost that makes a stretch worth a closer look


def axes(cases: Cases) -> list[Axis]:
    gauges = [Gauge(name, numbers) for name, numbers in cases.numbers.items()]
    found: list[Axis] = [gauge for gauge in gauges if len(gauge.below) >= FEW_NUMBERS]
    return [*found, Clock(cases.minutes)] if cases.minutes[-1] >= 0 else found


class Clock:
    def __init__(self, minutes: Array) -> None:
        self.name, self.minutes, self.known = TIME, minutes, minutes >= 0
        self._items: dict[tuple[int, int, int], Item] = {}

    def fit(self, rows: Array, hit: Array, weights: Array, wanted: float) -> Fit:
        evidence, cost, days, start, end = best_window(rows, self.minutes, hit, weights, wanted)
        if evidence < MARGIN:
            return None
        if (key := (days, start, end)) not in self._items:
            chosen = np.array([days >> day & 1 for day in range(7)], bool)
            day, minute = np.divmod((self.minutes - start) % WEEK, DAY)
            mask = self.known & (minute < end - start) & chosen[day]
            window = During(tuple(chosen.nonzero()[0].tolist()), start, end)
            self._items[key] = Item(window, mask, cost, 2 * (end - start < DAY))
        return self._items[key], evidence


class Gauge:
    def __init__(self, name: str, numbers: Array) -> None:
        self.name, self.numbers, self.known = name, numbers, ~np.isnan(numbers)
        self.below, self.above = cuts(numbers, GAUGE_CELLS)
        self._cells = self.below.searchsorted(numbers)
        self._costs = np.full(len(self.below) + 2, min(log(1 + len(self.below)), 4.5))
        self._costs[0] = self._costs[-1] = 0.5  # an open end
        self._items: dict[tuple[int, int], Item] = {}

    def fit(self, rows: Array, hit: Array, weights: Array, wanted: float) -> Fit:
        evidence, start, end = best_range(rows, self._cells, hit, weights, self._costs, wanted)
        if evidence < MARGIN:
            return None
        if (key := (start, end)) not in self._items:
            low = self._bound(start) if start else -inf
            high = self._bound(end) if end <= len(self.below) else inf
            cost = self._costs[start] + self._costs[end]
            self._items[key] = range_item(self.name, self.numbers, low, high, cost, 1)
        return self._items[key], evidence

    def _bound(self, cell: int) -> float:
        return roundest(self.below[cell - 1], self.above[cell - 1])
