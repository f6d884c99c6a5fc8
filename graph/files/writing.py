"""Frames to files that `read` gives back unchanged.

A table must come with all its declared columns, and any other under `context.` or `attributes.`:
otherwise a column named `timestamp`, say, would be read as the time.
"""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from graph.errors import InvalidInput
from graph.files.cells import iso_times
from graph.files.formulas import guard


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """In the format that the suffix names: .csv, .jsonl or .parquet."""
    match path.suffix.lower():
        case ".csv":
            _for_csv(frame).write_csv(path)
        case ".jsonl":
            _as_text(frame).write_ndjson(path)
        case ".parquet":
            _join_lists(frame).write_parquet(path)
        case _:
            raise InvalidInput(f"{path.name} must end in .csv, .jsonl or .parquet.")


def csv_text(frame: pl.DataFrame) -> str:
    return _for_csv(frame).write_csv()


def _for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    frame = _as_text(frame)
    frame = frame.with_columns(guard(text) for text in frame.select(cs.string()))
    names = guard(pl.Series(frame.columns, dtype=pl.String))
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    times = [iso_times(column) for column in frame.select(cs.datetime())]
    return _join_lists(frame).with_columns(*times, (cs.categorical() | cs.enum()).cast(pl.String))


def _join_lists(frame: pl.DataFrame) -> pl.DataFrame:
    # A blank cell would say that an app's permissions are unknown.
    return frame.with_columns(
        items.cast(pl.List(pl.String))
        .list.join("|")
        .replace("", "none" if items.name == "permissions" else None)
        for items in frame.select(cs.list())
    )
