"""Reading a column whose values follow one of two conventions, such as day or month first."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl


@dataclass
class Doubt(Exception):
    """Some values can be read in two ways, and only an option can say which."""

    where: pl.Series
    cause: str
    advice: str  # as `OptionNeeded` takes it


def settle(readings: Iterable[Mapping[str, object]], seen: set[str]) -> str | None:
    """The convention shown by the values that fit only one, if they all agree."""
    seen = seen.union(*(reading for reading in readings if len(reading) == 1))
    return seen.pop() if len(seen) == 1 else None


def each(text: pl.Series, read: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
    """Apply `read` to each distinct value, in order of first appearance."""
    if len(text) < 100:  # too few to repay a look-up table
        return pl.Series(text.name, [None if v is None else read(v) for v in text.to_list()], dtype)
    distinct = text.drop_nulls().unique(maintain_order=True)
    values = pl.Series([read(value) for value in distinct], dtype=dtype)
    return text.replace_strict(distinct, values, default=None, return_dtype=dtype)


def keep(values: pl.Series, where: pl.Series) -> pl.Series:
    """Null wherever the condition is not true."""
    return values.zip_with(where, pl.Series([None], dtype=values.dtype))
