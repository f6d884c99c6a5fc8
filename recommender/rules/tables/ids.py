"""Columns that only name their rows, and would give the class away if the rows were sorted."""

import re
from collections.abc import Collection

import numpy as np

from recommender.rules.errors import ParameterError
from recommender.rules.tables.table import Column, Table

_SHARE, _ROWS = 0.9, 8  # text is an id if this share of at least so many values differ
_RUN = 20  # whole numbers, fewer of which may well be distinct by chance
_CODES = 32  # values, up to which a repeated id names a group, such as a shop
_YEARS = 1800, 2100
_ID = re.compile(
    r"(.* )?(id|uid|identifier)|id .*|.* (no|nr)"
    r"|(row|record|case|user|patient|customer|order|serial) ?(id|number)"
)
_MEASURE = re.compile(r"\b(year|age|temp|temperature|dose|weight|height|length|price|score)s?\b")


def without_ids(table: Table, use: Collection[str] = ()) -> Table:
    """Empty columns go too. Those named in `use` stay, whatever they look like."""
    if isinstance(use, str) or set(use) - table.columns.keys():
        raise ParameterError("use", f"use is {use!r}, but must list columns to learn from.")
    alone = len(table.columns) == 1
    kept = {
        name: column
        for name, column in table.columns.items()
        if not column.unknown.all() and (name in use or not _is_id(name, column, alone))
    }
    return Table(kept, table.height)


def _is_id(name: str, column: Column, alone: bool) -> bool:
    known = column.values[~column.unknown]
    if column.kind != "category" and (column.kind != "number" or (known % 1).any()):
        return False
    values = np.unique(known)
    distinct = len(values) >= _SHARE * len(known)
    if column.kind == "category":
        return distinct and len(known) >= _ROWS
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    if _ID.fullmatch(words):
        return distinct or len(values) > _CODES
    if alone or _MEASURE.search(words) or _YEARS[0] <= values[0] <= values[-1] <= _YEARS[1]:
        return False
    return bool(len(values) == len(known) >= _RUN and values[-1] / 2 - values[0] / 2 < len(values))
