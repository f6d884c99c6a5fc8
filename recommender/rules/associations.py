"""Every class association rule of a table."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from recommender.rules.conditions import RANGES, Among
from recommender.rules.mining import MiningLimitError, check_thresholds, mine
from recommender.rules.rule import Condition, Rule
from recommender.rules.tables.scales import short_bound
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
    labels, classes = table.columns[target].values, table.columns[target].categories or ()
    least = max(1, int(support * table.height))
    conditions: list[Condition] = []
    attributes: list[int] = []
    chosen: list[tuple[Array, Array]] = []
    for attribute, name in enumerate(sorted(table.columns.keys() - {target})):
        codes, condition = _coded(name, table.columns[name])
        frequent = _frequent(codes, labels, least)
        unknown = Among(name, (), or_unknown=True)
        conditions += [condition(code - 1) if code else unknown for code in frequent.tolist()]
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
        Rule(
            tuple(conditions[item] for item in found.items),
            target,
            classes[found.label],
            *found[2:],
        )
        for found in mined
    ]
    return rules, mined.why


def _frequent(codes: Array, labels: Array, least: int) -> Array:
    """The codes in enough rows, and the best: an empty result names a support to try."""
    counts = np.bincount(codes, minlength=1)
    best = [counts.argmax()]
    if np.bincount(labels[codes == best[0]], minlength=1).max() < least:
        classes = labels.max(initial=0) + 1
        pairs, hits = np.unique(codes.astype(np.int64) * classes + labels, return_counts=True)
        best += [*pairs[np.argsort(-hits, kind="stable")[:1]] // classes]
    return np.union1d(np.flatnonzero(counts >= least), best)


def _coded(name: str, column: Column) -> tuple[Array, Callable[[int], Condition]]:
    """For each row 0 if unknown, or else 1 + n if it meets the nth condition."""
    if (categories := column.categories) is not None:
        return column.values + 1, lambda n: Among(name, (categories[n],))
    known = column.values[~column.unknown]
    cuts = values = np.unique(known)
    if len(cuts) > BINS:  # ranges with about as many rows each
        cuts = np.unique(np.quantile(known, np.arange(1, BINS + 1) / BINS, method="lower"))
    codes = np.where(column.unknown, 0, cuts[:-1].searchsorted(column.values) + 1)
    if len(cuts) < 2:
        return codes, lambda _: Among(name, (), negated=True)
    following = values[values.searchsorted(cuts[:-1]) + 1]
    bounds = [-inf, *map(short_bound, cuts[:-1].tolist(), following.tolist(), strict=True), inf]
    return codes, lambda n: RANGES[column.kind](name, bounds[n], bounds[n + 1])
