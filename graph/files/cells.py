"""What every format is reduced to before conversion: named columns of text."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, cast

import orjson
import polars as pl
from python_calamine import CellError

from graph.tables import Kind, Table

type Problem = tuple[int, str | None, str]  # row, field, message

BATCH = 50_000  # rows held as Python objects at a time
UNREADABLE = "\0"  # no column accepts a NUL, so it stands for any value that has no spelling
_LISTS = (Kind.LIST, Kind.PERMISSIONS, Kind.CEILINGS, Kind.DIGESTS, Kind.TEXT, None)


@dataclass(frozen=True)
class Cells:
    frame: pl.DataFrame  # "row", then String columns named by `Header.match`
    problems: list[Problem] = field(default_factory=list)
    regional: bool = False  # saved in a way that leaves open whether 1.234 is a thousand


def kind_of(table: Table, name: str | None) -> Kind | None:
    return next((column.kind for column in table.columns if column.name == name), None)


def spell_column(name: str, values: Sequence[Any], kind: Kind | None) -> pl.Series:
    """Native values as a CSV file would hold them."""
    try:
        if set(map(type, values)) <= {str, type(None)}:
            return pl.Series(name, values, pl.String)
    except UnicodeError:
        pass  # a lone surrogate, which `_spell` finds
    return pl.Series(name, [_spell(value, kind) for value in values], pl.String)


def _spell(value: Any, kind: Kind | None) -> str | None:
    match value:
        case None:
            return None
        case str():
            return UNREADABLE if re.search("[\ud800-\udfff]", value) else value
        case bool():
            return "true" if value else "false"
        case int():
            return str(value) if value.bit_length() < 1000 else UNREADABLE
        case float():
            return _spell_float(value, kind)
        case CellError():
            return value.value
        case date():
            return value.isoformat()
        case timedelta():
            return _spell_float(value.total_seconds(), kind)
        case list() if kind in _LISTS and not any(isinstance(v, list | dict) for v in value):
            if not value and kind is Kind.PERMISSIONS:
                return "none"
            return "|".join(filter(None, (_spell(item, None) for item in value)))
        case list() | dict() | bytes():
            try:
                return (
                    UNREADABLE
                    if kind
                    else orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
                )
            except TypeError:
                return UNREADABLE
    return str(value)


def _spell_float(value: float, kind: Kind | None) -> str | None:
    if math.isnan(value):
        return None
    if kind in (Kind.ID, Kind.CONTACT) and abs(value) >= 1e15:
        return f"{abs(value):e}"  # its last digits may be lost, and no id may have this form
    text = repr(value).removesuffix(".0")
    # A fourth decimal keeps 1.234 from ever being taken for a thousand.
    return text + "0" if kind in (Kind.NUMBER, Kind.COUNT) and text[-4:-3] == "." else text


def iso_times(times: pl.Series) -> pl.Series:
    """UTC is written Z, which unlike +00:00 says nothing of the local clock."""
    zones = {None: "", "UTC": "Z", "Etc/UTC": "Z"}
    zone = zones.get(cast(pl.Datetime, times.dtype).time_zone, "%:z")
    return times.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}")


def from_grid(
    grid: pl.DataFrame,
    names: list[str],
    targets: list[str | None],
    problems: list[Problem],
    regional: bool,
) -> Cells:
    """Name the columns of a sheet, which has "row" and then one column for each target."""
    row, *columns = grid.get_columns()
    named: list[pl.Series] = []
    data, stray = row < 0, row < 0
    for number, (column, name, target) in enumerate(zip(columns, names, targets, strict=True), 1):
        if target:
            named.append(column.alias(target))
            data |= column.ne_missing(name)  # files that were joined end to end repeat their header
        elif named:  # a nameless column before the first named one is an index
            filled = column.str.strip_chars().fill_null("") != ""
            message = f"has a value in column {number}, which has no header."
            problems += [(at, None, message) for at in row.filter(filled)]
            stray |= filled
    return Cells(
        pl.DataFrame([row, *named]).filter((data | (len(named) == 1)) & ~stray), problems, regional
    )
