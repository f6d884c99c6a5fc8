"""What of a table there is to learn from."""

from collections.abc import Collection

import numpy as np

from recommender.rules.tables.copies import originals
from recommender.rules.tables.ids import without_ids
from recommender.rules.tables.table import Array, Table


def screened(table: Table, labels: Array, use: Collection[str] = ()) -> tuple[Table, Array, int]:
    """The table without its ids, and what `originals` finds in it. Copies may have been given ids
    of their own, or may hide an id by repeating it."""
    table = without_ids(table, use)
    sources, repeats = originals(table, labels)
    if len(rows := np.unique(sources)) < table.height:
        kept = without_ids(table.take(rows), table.columns.keys() & set(use)).columns
        table = Table({name: table.columns[name] for name in kept}, table.height)
    return table, sources, repeats
