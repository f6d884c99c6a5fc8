"""Every class association rule of a table."""

from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from recommender.rules.conditions import Among, Between
from recommender.rules.mining import MiningLimitError, check_thresholds, mine
from recommender.rules.rule import Condition, Rule
from recommender.rules.tables.table import Array, Column, Table

BINS = 5
MOST_CELLS = 2**29  # rows times frequent conditions


def associations(
    table: Table, target: str, *, support: float, confidence: float, longest: int, **options: Any
) -> tuple[list[Rule], str]:
    """The rules, best first, and why there are none if so. The options are those of `mine`.

    A condition is one category, one of a number's ranges, or that the value is unknown.
    """
    check_thresholds(support, confidence, longest)
    least = max(1, int(support * table.height))
    conditions: list[Condition] = []
    attributes: list[int] = []
    chosen: list[tuple[Array, Array]] = []
    for attribute, name in enumerate(sorted(table.columns.keys() - {target})):
        codes, known = _coded(name, table.columns[name])
        counts = np.bincount(codes, minlength=1)
        # Rare values are left out, but for the commonest: an empty result names a support to try.
        frequent = np.union1d(np.flatnonzero(counts >= least), counts.argmax())
        unknown = Among(name, (), or_unknown=True)
        conditions += [known[code - 1] if code else unknown for code in frequent]
        attributes += [attribute] * len(frequent)
        chosen.append((codes, frequent))
    if table.height * len(conditions) > MOST_CELLS:
        raise MiningLimitError(
            f"{table.height:,} rows times {len(conditions):,} conditions is past the limit of "
            f"{MOST_CELLS:,}. Raise the support, or leave out the columns with many values."
        )
    items = np.empty((table.height, len(conditions)), bool)
    start = 0
    for codes, frequent in chosen:
        np.equal(codes[:, None], frequent, out=items[:, start : start + len(frequent)])
        start += len(frequent)
    labels, classes = table.columns[target].values, table.columns[target].categories or ()
    mined = mine(
        items,
        attributes,
        labels,
        support=support,
        confidence=confidence,
        longest=longest,
        **options,
    )
    rules = [
        Rule(tuple(conditions[item] for item in found), target, classes[label], *figures)
        for found, label, *figures in mined
    ]
    return rules, mined.why


def _coded(name: str, column: Column) -> tuple[Array, list[Condition]]:
    """For each row 0 if unknown, or else the number from 1 of the condition that it meets."""
    if column.categories is not None:
        return column.values + 1, [Among(name, (value,)) for value in column.categories]
    known = column.values[~column.unknown]
    cuts = np.unique(known)
    if len(cuts) > BINS:  # ranges with about as many rows each
        cuts = np.unique(np.quantile(known, np.arange(1, BINS + 1) / BINS, method="lower"))
    bounds = [-inf, *cuts[:-1].tolist(), inf]
    ranges: list[Condition] = [Between(name, low, high) for low, high in pairwise(bounds)]
    if len(ranges) == 1:
        ranges = [Among(name, (), negated=True)]
    return np.where(column.unknown, 0, cuts[:-1].searchsorted(column.values) + 1), ranges
