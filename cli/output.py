"""Results go to standard output; progress and remarks go to standard error."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import orjson
import polars as pl
import polars.selectors as cs
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import Progress

from graph.files import csv_text

# Text from a file must not move the cursor, nor reverse the line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDEST_PADDED = 60


def show(rows: pl.DataFrame, format: str, brief: Sequence[str] = ()) -> None:
    """A table has only the `brief` columns, if those are given."""
    if format == "csv":
        sys.stdout.write(csv_text(rows))
    elif format == "json":
        show_json(rows.to_dicts())
    else:
        sys.stdout.writelines(_lines(rows.select(brief or rows.columns)))


def show_json(value: object) -> None:
    print(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z).decode())


def say(text: str) -> None:
    print("\n".join(_CONTROLS.sub(" ", line) for line in text.split("\n")), file=sys.stderr)


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields a function that takes `advance` or a new `description`. Drawn only on a terminal."""
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda **changes: bar.update(task, **changes)


def _lines(rows: pl.DataFrame) -> Iterator[str]:
    numbers = set(rows.select(cs.numeric()).columns)
    rows = rows.with_columns(
        cs.float().round(3),
        cs.datetime().dt.to_string("%Y-%m-%d %H:%M:%S"),
        cs.list().list.join(", "),
    )
    columns = []
    for column in rows.cast(pl.String).fill_null(""):
        cells = [_CONTROLS.sub(" ", cell) for cell in (column.name, *column)]
        width = min(max(map(cell_len, cells)), _WIDEST_PADDED)
        if column.name in numbers:
            columns.append([cell.rjust(width) for cell in cells])
        else:
            columns.append([set_cell_size(cell, max(width, cell_len(cell))) for cell in cells])
    return ("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))
