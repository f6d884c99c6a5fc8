"""A table of Google Play's listings: App, Category, Installs, Content Rating, Current Ver."""

import re

import polars as pl

from graph.files.cells import Cells
from graph.files.header import EXTRA

_RATING, _VERSION = rb"content[ _]?rating", f"{EXTRA}current ver"


def is_listing(data: bytes) -> bool:
    head = data[: 2**14].lower()
    return b"installs" in head and bool(re.search(_RATING, head))


def from_listing(cells: Cells) -> Cells:
    """Such a table has no package names, so an app's title is its id. Others pass unchanged."""
    rows = cells.frame
    columns = {re.sub("[ _]+", " ", name): name for name in rows.columns}
    if not {"id", "category", "popularity", f"{EXTRA}content rating"} <= columns.keys():
        return cells
    if "name" not in rows:
        rows = rows.with_columns(name="id")
    if _VERSION in columns and "version" not in rows:
        version = pl.col(columns[_VERSION])
        is_vague = version.str.contains(r"(?i)^\s*(varies with device|nan)\s*$")
        rows = rows.with_columns(version=pl.when(~is_vague).then(version))
    shifted = rows["category"].str.contains(r"^\s*[0-9][.,][0-9]\s*$").fill_null(False)
    message = "has a rating for its category: a cell is missing, and the rest have shifted left."
    problems = [(row, "category", message) for row in rows["row"].filter(shifted)]
    return Cells(rows.filter(~shifted), [*cells.problems, *problems], cells.regional)
