"""The conditions that a person's rules may use, each with the cases that meet it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, inf, log, log10

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.conditions import Among, Between
from recommender.rules.habits.cases import Cases, Column
from recommender.rules.rule import Condition

MOST_VALUES = 100  # of one attribute; the commonest are kept
FEW_NUMBERS = 6  # a number with no more values is a flag or a level, and each value is an item


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    condition: Condition
    mask: Array
    cost: float  # the evidence that it needs, in nats: about the log of the number of its rivals
    fitted: float = 0  # how many of its parts were fitted to the same cases


def plain_items(cases: Cases, least: int) -> list[Item]:
    """Each value that at least `least` cases have."""
    items = []
    for name, column in cases.texts.items():
        sizes = np.bincount(column.codes + 1, cases.counts)[1:]
        common = commonest(sizes, least, MOST_VALUES)
        items += [
            Item(Among(name, (column.values[code],)), column.codes == code, log(1 + len(common)))
            for code in common
        ]
    for name, numbers in cases.numbers.items():
        levels = np.unique(numbers[~np.isnan(numbers)])
        if 1 < len(levels) <= FEW_NUMBERS:
            ends = [-inf, *(roundest(*gap) for gap in pairwise(levels.tolist())), inf]
            items += [
                range_item(name, numbers, *two, log(1 + len(levels))) for two in pairwise(ends)
            ]
    return items


def meeting(items: Sequence[Item], size: int) -> Array:
    """Which of the cases meet all the items."""
    mask = items[0].mask if items else np.ones(size, bool)
    for item in items[1:]:
        mask = mask & item.mask
    return mask


def commonest(sizes: Array, least: float, most: int) -> list[int]:
    codes = np.argsort(-sizes, kind="stable")[:most]
    return sorted(codes[sizes[codes] >= least].tolist())


def recoded(column: Column, kept: list[int]) -> Array:
    """Each case's place among the codes that are kept, or -1."""
    places = np.full(len(column.values) + 1, -1)
    places[kept] = np.arange(len(kept))
    return places.take(column.codes)


def range_item(
    name: str, numbers: Array, low: float, high: float, cost: float, fitted: int = 0
) -> Item:
    return Item(Between(name, low, high), (low < numbers) & (numbers <= high), cost, fitted)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits in [low, high)."""
    largest = floor(log10(max(abs(low), abs(high), 1e-300)))
    for places in range(-min(largest + 1, 308), min(15 - largest, 308)):
        number = float(f"{ceil(low * 10.0**places - 1e-9)}e{-places}")
        if low <= number < high:
            return number
    return low


def cuts(numbers: Array, most: int) -> tuple[Array, Array]:
    """The values on each side of the gaps that part the numbers into at most `most` even cells."""
    known = np.sort(numbers[~np.isnan(numbers)])
    levels = np.unique(known)
    below = np.arange(len(levels))
    if len(levels) > most:
        below = np.unique(levels.searchsorted(known[np.arange(1, most) * len(known) // most]))
    below = below[below < len(levels) - 1]
    return levels[below], levels[below + 1]
