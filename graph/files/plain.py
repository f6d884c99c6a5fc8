"""A shortcut for a few posted events whose values need no converting.

`validate` spends milliseconds on setting up its columns, however few the rows. Whatever is not
plainly valid is left to it, and a property test holds the two to the same result.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from graph.files.times import FIRST_YEAR, LAST_YEAR
from graph.files.values import MANGLED, schema
from graph.tables import Column, Kind, Table

_FEW = 25
_KEY = re.compile(r"[a-z][a-z0-9_]{0,99}")
_TEXT = re.compile(rf"(?!{MANGLED})[!-~](?:[ -~]{{0,200}}[!-~])?")
_RESPELLED = re.compile(r"(?i)true|false|.*\.0")
_TIME = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-](0\d|1[0-4]):[0-5]\d)?", re.ASCII
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def plain_columns(
    records: Sequence[Mapping[str, Any]], table: Table
) -> dict[str, pl.Series] | None:
    if not 0 < len(records) <= _FEW:
        return None
    try:
        rows = [_row(record, table) for record in records]
    except ValueError:
        return None
    found = {"row": pl.Series("row", list(range(len(rows))), pl.Int64)}
    for column in table.columns:
        if any(column.name in row for row in rows):
            for name, dtype in schema(column).items():
                values = [row.get(name, False if name.endswith("naive") else None) for row in rows]
                found[name] = _series(name, values, dtype)
    if any(row["extra"] for row in rows):
        found["extra"] = pl.Series(
            "extra", [pl.Series(row["extra"], dtype=pl.String) for row in rows]
        )
    return found


def _series(name: str, values: list[Any], dtype: pl.DataType) -> pl.Series:
    if dtype.is_temporal():
        return pl.Series(name, values, pl.Int64).cast(dtype)
    return pl.Series(name, values, type(dtype))


def _row(record: Mapping[str, Any], table: Table) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise ValueError
    rest = dict(record)
    row: dict[str, Any] = {"extra": _pairs(rest.pop("context", {}))}
    for column in table.columns:
        if (value := rest.pop(column.name, None)) is not None or column.required:
            row |= _time(value) if column.name == "time" else {column.name: _cell(value, column)}
    if rest:
        raise ValueError
    return row


def _cell(value: Any, column: Column) -> str | float:
    low, high = column.bounds
    match column.kind, value:
        case Kind.ID | Kind.CONTACT | Kind.TEXT, str() if _TEXT.fullmatch(value):
            return value
        case Kind.CHOICE, str() if value in column.choices:
            return value
        case Kind.NUMBER, _ if type(value) in (int, float) and low <= value <= high:
            return float(value)
        case Kind.COUNT, _ if type(value) is int and low <= value <= high:
            return value
    raise ValueError


def _time(value: Any) -> dict[str, Any]:
    if not (isinstance(value, str) and _TIME.fullmatch(value)):
        raise ValueError
    time = datetime.fromisoformat(value)
    if not FIRST_YEAR < time.year < LAST_YEAR:
        raise ValueError
    offset = time.utcoffset()
    return {
        "time": (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1),
        "offset": None if offset is None or value[-1] == "Z" else offset // timedelta(minutes=1),
        "naive": offset is None,
    }


def _pairs(context: Any) -> list[str]:
    if not isinstance(context, dict) or len(context) > _FEW:
        raise ValueError
    for key, value in context.items():
        text = isinstance(value, str) and _TEXT.fullmatch(value) and not _RESPELLED.fullmatch(value)
        if not (_KEY.fullmatch(key) and (text or (type(value) is int and abs(value) < 2**63))):
            raise ValueError
    return [f"{key}={value}" for key, value in sorted(context.items())]
