"""Columns of text to a table's frame, with every bad row accounted for."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

import polars as pl

from graph.errors import InvalidInput
from graph.files.cells import UNREADABLE, Cells, Problem, kind_of
from graph.files.conventions import Doubt, keep
from graph.files.header import EXTRA, shorten
from graph.files.options import MAX_CELL_LENGTH, ReadOptions
from graph.files.values import BLANKS, complaint, convert, schema
from graph.tables import Column, Kind, Table

_PROBLEMS = pl.Schema({"row": pl.Int64, "field": pl.String, "message": pl.String})
_SPACE = " \t\n\r\v\f\u00a0\u2009\u200b\u202f\u3000\ufeff"
_CELL = pl.exclude("row")
_TRIMMED = _CELL.str.strip_chars(_SPACE)
_UNFIT = _CELL.str.contains(UNREADABLE, literal=True) | (_CELL.str.len_chars() > MAX_CELL_LENGTH)
_UTC_HEADER = re.compile(rf"{EXTRA}(time|timestamp|date.?time)[ _(]*utc\)?")
_BOOLEANS = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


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
    name: str, table: Table, cells: Cells, options: ReadOptions, posted: bool = False
) -> Reading:
    """`posted` records are all meant as data, so an empty one is a problem and none is a sum."""
    problems = list(cells.problems)
    text = _trim(cells.frame, problems, posted)
    if kind_of(table, "time"):
        text = _gather_time(text)
    if not posted:
        problems += _total_row(text, table)
    rows = text["row"]
    found = {"row": rows}
    for column in table.columns:
        if column.name in text.columns:
            values = _convert(text[column.name], rows, column, cells.regional, options, problems)
            found |= {series.name: series for series in values}
        elif column.required:
            problems += [(row, column.name, f"{column.name} is missing.") for row in rows]
    if keys := sorted(key for key in text.columns if key.startswith(EXTRA)):
        found["extra"] = text.select_seq(_extra(tuple(keys))).to_series()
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


def _trim(frame: pl.DataFrame, problems: list[Problem], posted: bool) -> pl.DataFrame:
    """Blank cells become null. Empty rows go, and so do rows with a cell that is not text."""
    rows = frame["row"]
    columns = [keep(column, column != "") for column in frame.select_seq(_TRIMMED)]
    text = pl.DataFrame([rows, *columns])
    if not posted:
        text = text.filter(pl.any_horizontal(False, _CELL.is_not_null()))
    for fault in text.select_seq(_UNFIT):
        if fault.any():
            field = fault.name.removeprefix(EXTRA)
            message = (
                f"{shorten(field)} must be one plain value of at most {MAX_CELL_LENGTH:,} "
                "characters, in valid Unicode and without NUL."
            )
            problems += [(row, field, message) for row in text["row"].filter(fault)]
    return text.filter(~pl.col("row").is_in([row for row, _, _ in problems])) if problems else text


def _gather_time(text: pl.DataFrame) -> pl.DataFrame:
    """Read a time that is split into a date and a clock, or whose header says that it is UTC."""
    time, day = pl.col("time"), pl.col(f"{EXTRA}date")
    if "time" not in text.columns:
        for name in filter(_UTC_HEADER.fullmatch, text.columns):
            zoned = time.str.replace(r"(?i)[ t][0-9]+:[0-9:.]+( ?[ap]m)?$", "${0}Z")
            return text.rename({name: "time"}).with_columns(zoned)
    elif f"{EXTRA}date" in text.columns:
        split = (time.is_null() | time.str.contains(r"^[0-9]{1,2}:[0-9]{2}")) & day.is_not_null()
        joined = pl.concat_str(day, time, separator=" ", ignore_nulls=True)
        return text.with_columns(
            pl.when(split).then(joined).otherwise(time).alias("time"), pl.when(~split).then(day)
        )
    return text


def _total_row(text: pl.DataFrame, table: Table) -> list[Problem]:
    """A spreadsheet's closing sum, which would pass for one more app or place."""
    for last in text.tail(1).iter_rows(named=True):
        kinds = {kind_of(table, name) for name, cell in last.items() if cell} - {None}
        if kinds == {Kind.ID, Kind.NUMBER} and _TOTAL.fullmatch(last.get("id") or ""):
            return [(last["row"], "id", "is a row of totals. Remove it.")]
    return []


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


@lru_cache(maxsize=32)
def _extra(keys: tuple[str, ...]) -> pl.Expr:
    """key=value for each undeclared cell, with 3.0 and TRUE spelled as typed formats give them."""
    pairs = (
        f"{key.removeprefix(EXTRA)}="
        + pl.col(key).str.replace(r"^(-?[0-9]+)\.0$", "$1").replace(_BOOLEANS)
        for key in keys
    )
    joined = pl.concat_str(pairs, separator=UNREADABLE, ignore_nulls=True)
    return pl.when(joined != "").then(joined.str.split(UNREADABLE)).otherwise([]).alias("extra")
