"""Columns of text to a table's frame, with every bad row accounted for."""

import math
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any

import polars as pl

from graph.errors import OptionNeeded
from graph.files.cells import UNREADABLE, Cells, Problem
from graph.files.conventions import Doubt, keep
from graph.files.header import DATE, EXTRA, UTC_END, UTC_TIME, label
from graph.files.options import MAX_CELL_LENGTH, ReadOptions
from graph.files.quoting import quoted
from graph.files.times import shown_order
from graph.files.values import BLANKS, SPACE, complaint, convert, misnamed, schema
from graph.tables import BLOCKLIST, VERSIONS, Column, Kind, Table

ENDS_EARLY = "end is before time."
_NO_PROBLEMS = pl.DataFrame(schema={"row": pl.Int64, "field": pl.String, "message": pl.String})
_CELL = pl.exclude("row")
_UNFIT = _CELL.str.contains(UNREADABLE, literal=True) | (_CELL.str.len_chars() > MAX_CELL_LENGTH)
BOOLEANS = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
# Nothing in these tables is an amount, so a closing row may as well count the others as sum them.
_UNSUMMED = {VERSIONS: "app", BLOCKLIST: "package"}


@dataclass(frozen=True)
class Reading:
    name: str
    table: Table
    frame: pl.DataFrame  # the good rows: every declared column, "row" and "extra"
    problems: pl.DataFrame  # row, field (null if the whole row is at fault), message
    notes: tuple[str, ...] = ()  # what the person who imports it should be told
    is_inventory: bool = False  # it lists all that is on the devices that it names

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
    text = trim(cells.frame, problems, posted)
    text = _gather_time(text)
    rows = text["row"]
    found = {"row": rows}
    if {"time", "end"} <= set(text.columns) and not options.date_order:
        order: Any = shown_order(pl.concat([text["time"], text["end"]]))
        options = replace(options, date_order=order)
    for column in table.columns:
        if column.name in text.columns:
            values = _convert(text[column.name], rows, column, cells.regional, options, problems)
            found |= {series.name: series for series in values}
        elif column.required:
            problems += [(row, column.name, f"{column.name} is missing.") for row in rows]
    key = _UNSUMMED.get(table, "id")
    if not posted and _ends_in_total(text, found, key):
        problems.append((rows[-1], key, "is a row of totals. Remove it."))
    if {"time", "end"} <= found.keys():
        # Where only one of the two has an offset, the person's zone decides: see `graph.intervals`.
        early = (found["end"] < found["time"]) & (found["naive"] == found["end_naive"])
        problems += [(row, "end", ENDS_EARLY) for row in rows.filter(early)]
    if "rule_out" in found and options.kinds_of_access:
        problems += _unknown_kinds(rows, found["rule_out"], options.kinds_of_access)
    if keys := sorted(key for key in text.columns if key.startswith(EXTRA)):
        found["extra"] = text.select_seq(_extra(tuple(keys))).to_series()
    return assemble(name, table, found, problems)


def assemble(
    name: str, table: Table, found: dict[str, pl.Series], problems: list[Problem]
) -> Reading:
    """Fill in the columns that were not found, and take out the rows that have a problem."""
    rows = found["row"]
    frame = pl.DataFrame(
        [
            found[s.name] if s.name in found else s.new_from_index(0, len(rows))
            for s in _blank(table)
        ]
    )
    if not problems:
        return Reading(name, table, frame, _NO_PROBLEMS)
    listed = pl.DataFrame(problems, _NO_PROBLEMS.schema, orient="row")
    listed = listed.sort("row", maintain_order=True)
    return Reading(name, table, frame.filter(~rows.is_in(listed["row"].implode())), listed)


@cache
def _blank(table: Table) -> list[pl.Series]:
    """One row that says nothing, in the frame's order and types."""
    dtypes = {name: dtype for column in table.columns for name, dtype in schema(column).items()}
    return [
        *(pl.Series(n, [False if n.endswith("naive") else None], t) for n, t in dtypes.items()),
        pl.Series("row", [None], pl.Int64),
        pl.Series("extra", [[]], pl.List(pl.String)),
    ]


def trim(frame: pl.DataFrame, problems: list[Problem], posted: bool) -> pl.DataFrame:
    """Blank cells become null. Empty rows go, and so do rows with a cell that is not text."""
    text = frame.with_columns(map(_tidy, frame.drop("row")))
    if not posted:
        text = text.filter(pl.any_horizontal(False, _CELL.is_not_null()))
    for fault in text.select_seq(_UNFIT):
        if fault.any():
            field = label(fault.name).strip('"')
            message = (
                f"{field} must be one plain value of at most {MAX_CELL_LENGTH:,} "
                "characters, in valid Unicode and without NUL."
            )
            problems += [(row, field, message) for row in text["row"].filter(fault)]
    return text.filter(~pl.col("row").is_in([row for row, _, _ in problems])) if problems else text


def as_stored(name: str) -> str:
    """An id from a URL or a command line, spelled as `_tidy` would have stored it."""
    return unicodedata.normalize("NFC", name.strip(SPACE))


def _tidy(text: pl.Series) -> pl.Series:
    """One spelling of line breaks and accents, whichever format and system the text came from."""
    if text.str.contains("^ |[^ -~]| $").any():
        text = text.str.strip_chars(SPACE).str.replace_all(r"\r\n?", "\n").str.normalize("NFC")
    return keep(text, text != "")


def _gather_time(text: pl.DataFrame) -> pl.DataFrame:
    """Read a time that is split into a date and a clock, or whose header says that it is UTC."""
    time, day, spare = pl.col("time"), pl.col(DATE), f"{EXTRA}date"
    for given, name in ((UTC_TIME, "time"), (UTC_END, "end")):
        if given in text.columns:
            utc = pl.col(given).str.replace(r"(?i)(^|[ t])[0-9]+:[0-9:.]+( ?[ap]m)?$", "${0}Z")
            text = text.with_columns(pl.coalesce(pl.col(f"^{name}$"), utc).alias(name))
    if DATE in text.columns:
        split = (time.is_null() | time.str.contains(r"^[0-9]{1,2}:[0-9]{2}")) & day.is_not_null()
        joined = pl.concat_str(day, time, separator=" ", ignore_nulls=True)
        text = text.with_columns(
            pl.when(split).then(joined).otherwise(time).alias("time"),
            pl.coalesce(pl.col(f"^{spare}$"), pl.when(~split).then(day)).alias(spare),
        )
    return text


def _unknown_kinds(rows: pl.Series, lists: pl.Series, known: Collection[str]) -> list[Problem]:
    """A misspelt kind would rule out nothing, and the person would not know."""
    named = pl.DataFrame([rows, lists]).drop_nulls().explode(lists.name, empty_as_null=False)
    problems: list[Problem] = []
    for row, kind in named.filter(~pl.nth(1).str.to_lowercase().is_in([*known, "none"])).rows():
        like = get_close_matches(kind.lower(), known, cutoff=0.4) or sorted(known)[:3]
        message = f"rule_out {quoted(kind)} is not a kind of access, such as {', '.join(like)}."
        problems.append((row, "rule_out", message))
    return problems


def _ends_in_total(text: pl.DataFrame, found: dict[str, pl.Series], key: str) -> bool:
    """A spreadsheet's closing sum would pass for one more app, and the most popular."""
    if key not in found or len(text) < 2 or not _TOTAL.fullmatch(found[key][-1] or ""):
        return False
    if key != "id":
        return all(re.fullmatch(r"[\d\s.,]*", c[-1] or "") for c in text.drop("row", key))
    filled = [
        found[c.name] if c.name in found else c.cast(pl.Float64, strict=False)
        for c in text.drop("row", "id")
        if c[-1] is not None
    ]
    return all(c.dtype.is_numeric() and c[-1] is not None for c in filled) and any(
        c[-1] and c.count() > 2 and math.isclose(c[-1], c[:-1].sum(), rel_tol=1e-6) for c in filled
    )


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
        subject = _subject(column, text[first])
        raise OptionNeeded(f"row {rows[first]}: {subject} {doubt.cause}", doubt.advice) from None
    if values[0].null_count() > (0 if column.required else text.null_count()):
        bad = values[0].is_null()
        if not column.required:
            bad &= ~text.str.to_lowercase().is_in(BLANKS).fill_null(True)
        why = complaint(column)
        for row, value in zip(rows.filter(bad), text.filter(bad), strict=True):
            message = f"{_subject(column, value)} {why if value else 'is missing.'}"
            if column.kind is Kind.PERMISSIONS and (word := misnamed(value or "")):
                message = f"{_subject(column, word)} is not a permission's name, such as SEND_SMS."
            problems.append((row, column.name, message))
    return values


def _subject(column: Column, value: str | None) -> str:
    shown = "" if value is None or column.kind is Kind.CONTACT else quoted(value)
    return f"{column.name} {shown}".rstrip()


def as_typed(text: pl.Expr) -> pl.Expr:
    """3.0 and TRUE, spelled as typed formats give them."""
    return text.str.replace(r"^(-?[0-9]+)\.0$", "$1").replace(BOOLEANS)


@lru_cache(maxsize=32)
def _extra(keys: tuple[str, ...]) -> pl.Expr:
    """key=value for each undeclared cell."""
    pairs = (f"{key.removeprefix(EXTRA)}=" + as_typed(pl.col(key)) for key in keys)
    joined = pl.concat_str(pairs, separator=UNREADABLE, ignore_nulls=True)
    return pl.when(joined != "").then(joined.str.split(UNREADABLE)).otherwise([]).alias("extra")
