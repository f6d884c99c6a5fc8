"""Columns of text to a table's frame, with every bad row accounted for."""

from dataclasses import dataclass
from functools import cache

import polars as pl

from graph.errors import InvalidInput
from graph.files.cells import UNREADABLE, Cells, Problem
from graph.files.conventions import Doubt
from graph.files.header import EXTRA, shorten
from graph.files.options import MAX_CELL_LENGTH, ReadOptions
from graph.files.values import BLANKS, complaint, convert, schema
from graph.tables import Column, Kind, Table

_PROBLEMS = pl.Schema({"row": pl.Int64, "field": pl.String, "message": pl.String})
_SPACE = " \t\n\r\v\f\u00a0\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Reading:
    name: str
    table: Table
    frame: pl.DataFrame  # the good rows: every declared column, "row" and "extra"
    problems: pl.DataFrame  # row, field (null if the whole row is at fault), message

    def describe(self, limit: int = 20) -> list[str]:
        """The first problems, a line each."""
        return [
            f"{self.name}, row {row}: {message}"
            for row, _, message in self.problems.head(limit).iter_rows()
        ]


def validate(
    name: str, table: Table, cells: Cells, options: ReadOptions, keep_empty: bool = False
) -> Reading:
    problems = list(cells.problems)
    text = _trim(cells.frame, problems, keep_empty)
    rows = text["row"]
    found = {"row": rows}
    for column in table.columns:
        if column.name in text.columns:
            values = _convert(text[column.name], rows, column, cells.regional, options, problems)
            found |= {series.name: series for series in values}
        elif column.required:
            problems += [(row, column.name, f"{column.name} is missing.") for row in rows]
    if keys := sorted(key for key in text.columns if key.startswith(EXTRA)):
        found["extra"] = _extra(text, keys)
    frame = pl.DataFrame(
        [
            found[s.name] if s.name in found else s.new_from_index(0, len(rows))
            for s in _blank(table)
        ]
    )
    if not problems:
        return Reading(name, table, frame, _PROBLEMS.to_frame())
    listed = pl.DataFrame(problems, _PROBLEMS, orient="row").sort("row", maintain_order=True)
    return Reading(name, table, frame.filter(~rows.is_in(listed["row"].implode())), listed)


@cache
def _blank(table: Table) -> list[pl.Series]:
    """One row that says nothing, in the frame's order and types."""
    dtypes = {name: dtype for column in table.columns for name, dtype in schema(column).items()}
    return [
        *(pl.Series(n, [False if n == "naive" else None], dtype) for n, dtype in dtypes.items()),
        pl.Series("row", [None], pl.Int64),
        pl.Series("extra", [[]], pl.List(pl.String)),
    ]


def _trim(frame: pl.DataFrame, problems: list[Problem], keep_empty: bool) -> pl.DataFrame:
    """Blank cells become null. Empty rows go, and so do rows with a cell that is not text."""
    if frame.width == 1:
        return frame if keep_empty else frame.clear()
    cell = pl.exclude("row")
    frame = frame.with_columns(cell.str.strip_chars(_SPACE).replace("", None))
    bad = cell.str.contains(UNREADABLE, literal=True) | (cell.str.len_chars() > MAX_CELL_LENGTH)
    faults = frame.select(bad)
    keep = None if keep_empty else frame.select(pl.any_horizontal(cell.is_not_null())).to_series()
    for fault in faults:
        if fault.any():
            field = fault.name.removeprefix(EXTRA)
            message = (
                f"{shorten(field)} must be one plain value of at most {MAX_CELL_LENGTH:,} "
                "characters, in valid Unicode and without NUL."
            )
            problems += [(row, field, message) for row in frame["row"].filter(fault)]
            keep = ~fault.fill_null(False) & (True if keep is None else keep)
    return frame if keep is None else frame.filter(keep)


def _convert(
    text: pl.Series,
    rows: pl.Series,
    column: Column,
    regional: bool,
    options: ReadOptions,
    problems: list[Problem],
) -> list[pl.Series]:
    try:
        values = convert(text, column, options, regional)
    except Doubt as doubt:
        first = doubt.where.arg_true()[0]
        raise InvalidInput(
            f"row {rows[first]}: {column.name} {shorten(text[first])} {doubt.advice}"
        ) from None
    if values[0].null_count() > (0 if column.required else text.null_count()):
        bad = values[0].is_null()
        if not column.required:
            bad &= ~text.str.to_lowercase().is_in(BLANKS).fill_null(True)
        why = complaint(column)
        for row, value in zip(rows.filter(bad), text.filter(bad), strict=True):
            shown = "" if value is None or column.kind is Kind.CONTACT else f" {shorten(value)}"
            problems.append(
                (row, column.name, f"{column.name}{shown} {why if value else 'is missing.'}")
            )
    return values


def _extra(text: pl.DataFrame, keys: list[str]) -> pl.Series:
    """key=value for each undeclared cell, with 3.0 and TRUE spelled as typed formats give them."""
    spelled = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}
    pairs = [
        f"{key.removeprefix(EXTRA)}="
        + pl.col(key).str.replace(r"^(-?[0-9]+)\.0$", "$1").replace(spelled)
        for key in keys
    ]
    return text.select(extra=pl.concat_list(pairs).list.drop_nulls()).to_series()
