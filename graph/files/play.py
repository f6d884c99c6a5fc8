"""A table of Google Play's listings: App, Category, Installs, Content Rating, Current Ver."""

import re
from dataclasses import replace

import polars as pl

from graph.files.cells import Cells
from graph.files.header import EXTRA
from graph.files.options import ReadOptions
from graph.files.reading import Reading, validate
from graph.tables import APPS

_SHIFTED = "has a rating for its category: a cell is missing, and the rest have shifted left."


def is_listing(data: bytes) -> bool:
    head = data[: 2**14].lower()
    return b"installs" in head and bool(re.search(rb"content[ _]rating", head))


def has_listing_columns(cells: Cells) -> bool:
    named = {"id", "category", "popularity"} <= set(cells.frame.columns)
    return named and bool(_extra(cells, "content rating"))


def validate_listing(name: str, cells: Cells, options: ReadOptions) -> Reading:
    """Such a table has no package names, so an app's title is its id."""
    rows = cells.frame
    if (column := _extra(cells, "current ver")) and "version" not in rows:
        is_vague = pl.col(column).str.contains(r"(?i)^\s*(varies with device|nan)\s*$")
        rows = rows.with_columns(version=pl.when(~is_vague).then(column))
    shifted = rows["category"].str.contains(r"^\s*[0-9][.,][0-9]\s*$").fill_null(False)
    problems = [
        *cells.problems,
        *((row, "category", _SHIFTED) for row in rows["row"].filter(shifted)),
    ]
    reading = validate(name, APPS, Cells(rows.filter(~shifted), problems, cells.regional), options)
    return replace(reading, frame=reading.frame.with_columns(pl.coalesce("name", "id")))


def _extra(cells: Cells, name: str) -> str | None:
    return next((n for n in cells.frame.columns if n.replace("_", " ") == EXTRA + name), None)
