"""Telling rows that were copied from rows that are alike by chance.

Chance that makes rows equal also makes rows that differ in just one column, and copying does not.
So the pairs that differ only in a column say how many equal pairs to expect, even where the columns
depend on one another. The class takes no part, or a table would be suspect for being predictable.
"""

from math import prod, sqrt

import numpy as np

from recommender.rules.tables.table import Array, Table

_EXCESS = 3  # times the equal pairs that chance explains
_ODDS = 3  # the most equal pairs that one nearly equal pair vouches for
_LOOKUP = 5  # rows for each category of a column that settles all the others


def originals(table: Table, labels: Array) -> tuple[Array, int]:
    """For each row, the first row that it is a copy of, or itself. Also how many rows repeat
    another, whether as copies or by chance."""
    rng, own = np.random.default_rng(0), np.arange(table.height)
    codes = [np.unique(c.values, return_inverse=True)[1] for c in table.columns.values()]
    marks = [rng.integers(2**64, size=c.max() + 1, dtype=np.uint64)[c] for c in codes]
    rows = sum(marks, np.zeros(table.height, np.uint64))
    _, first, which = np.unique(
        rows + labels.astype(np.uint64), return_index=True, return_inverse=True
    )
    repeats = table.height - len(first) if marks else 0
    copied = repeats and not _is_lookup(table, rows) and _beyond_chance(rows, marks)
    return first[which] if copied else own, repeats


def _beyond_chance(rows: Array, marks: list[Array]) -> bool:
    equal, pairs = _pairs(rows), len(rows) * (len(rows) - 1) / 2
    matches = [_pairs(mark) / pairs for mark in marks]
    expected = pairs * prod(matches)
    for mark, match in zip(marks, matches, strict=True):
        if match < 1:
            odds = min(match / (1 - match), _ODDS)
            expected = max(expected, (_pairs(rows - mark) - equal) * odds)
    return equal > _EXCESS * (expected + sqrt(expected)) + 1


def _is_lookup(table: Table, rows: Array) -> bool:
    """Such as a town with its country: there are only as many possible rows as towns."""
    distinct = len(np.unique(rows))
    return distinct * _LOOKUP <= len(rows) and any(
        column.kind == "category" and len(np.unique(column.values)) == distinct
        for column in table.columns.values()
    )


def _pairs(values: Array) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2
