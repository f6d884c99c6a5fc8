"""A frame or an array as columns of numbers and of coded categories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recommender.rules.errors import RuleError
from recommender.rules.tables.dates import DAY, moment, seconds
from recommender.rules.tables.spellings import all_distinct, commonest, matched

type Array = NDArray[Any]
type Kind = Literal["category", "number", "date", "time"]


@dataclass(frozen=True, eq=False)
class Column:
    """Floats with NaN for unknown, or positions in the sorted `categories` with −1 for unknown.

    A date is days since 1970, and a time is seconds.
    """

    values: Array
    categories: tuple[str, ...] | None = None
    unit: Kind = "number"

    @property
    def kind(self) -> Kind:
        return self.unit if self.categories is None else "category"

    @property
    def unknown(self) -> Array:
        return np.isnan(self.values) if self.categories is None else self.values < 0

    def renamed(self, names: Sequence[str]) -> Column:
        """With a new name for each category. Those that get the same name become one."""
        if tuple(names) == self.categories:
            return self
        places = {name: place for place, name in enumerate(sorted(set(names)))}
        return Column(np.array([*map(places.get, names), -1], np.int32)[self.values], (*places,))

    def spelled_as(self, known: Sequence[str]) -> Column:
        return self.renamed(matched(self.categories, known)) if self.categories else self

    def unified(self) -> Column:
        """Categories that differ only in letter case or spaces, as one."""
        if not self.categories or all_distinct(self.categories):
            return self
        counts = np.bincount(self.values + 1, minlength=len(self.categories) + 1)[1:].tolist()
        return self.renamed([*commonest(dict(zip(self.categories, counts, strict=True))).values()])


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    height: int

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    def take(self, rows: Array) -> Table:
        columns = {name: replace(c, values=c.values[rows]) for name, c in self.columns.items()}
        return Table(columns, len(rows))


def encode(data: Any, kinds: Mapping[str, Kind] | None = None, names: Sequence[str] = ()) -> Table:
    """Read a Polars frame, a pandas frame or an array, whose columns are named x0, x1, ...

    With `kinds`, read those columns as those kinds and as they are spelled, and ignore any other.
    `names` replace the columns' own, in order.
    """
    if isinstance(data, Table):
        return data
    series = _series(data)
    if names:
        series = {name: s.alias(name) for name, s in zip(names, series.values(), strict=True)}
    if kinds is None:
        return Table({name: _read(s, _kind(s)).unified() for name, s in series.items()}, len(data))
    if absent := [name for name in kinds if name not in series]:
        raise RuleError(f"The rules need columns that the table lacks: {', '.join(absent)}.")
    return Table({name: _read(series[name], kind) for name, kind in kinds.items()}, len(data))


def _kind(series: pl.Series) -> Kind:
    if series.dtype.is_numeric():
        return "number"
    if series.dtype not in (pl.String, pl.Date, pl.Datetime):
        return "category"
    known = series.drop_nulls().cast(pl.String)
    if known.is_empty() or moment(known[0]) is None or (read := seconds(known)).has_nulls():
        return "category"
    return "time" if (read % DAY != 0).any() else "date"


def _read(series: pl.Series, kind: Kind) -> Column:
    if kind == "category":
        return _categories(series)
    if kind == "number":
        return _numbers(series)
    read = seconds(series)
    _refuse(series, read.is_null() & series.is_not_null(), "a date such as 2025-06-30")
    return Column(read.to_numpy() // DAY if kind == "date" else read.to_numpy(), unit=kind)


def _series(data: Any) -> dict[str, pl.Series]:
    if isinstance(data, pl.DataFrame):
        return data.to_dict()
    if hasattr(data, "columns"):
        named = all(isinstance(name, str) for name in data.columns)
        series = [
            _from_pandas(name if named else f"x{i}", column)
            for i, (name, column) in enumerate(data.items())
        ]
        if twice := [name for name, n in Counter(s.name for s in series).items() if n > 1]:
            raise RuleError(f"Two columns are named {twice[0]}. Rename one.")
        return {s.name: s for s in series}
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.ndim != 2:
        raise RuleError("A table has rows and columns. Reshape your data to two dimensions.")
    return {f"x{i}": _from_array(f"x{i}", column) for i, column in enumerate(array.T)}


def _from_pandas(name: str, column: Any) -> pl.Series:
    if column.dtype.kind in "iuf":
        return pl.Series(name, column.to_numpy(dtype=float, na_value=np.nan))
    cells = column.to_numpy(dtype=object, copy=True)
    cells[column.isna().to_numpy()] = None
    if column.dtype == "category":
        return _words(name, cells).cast(pl.Categorical)
    return _from_array(name, cells)


def _from_array(name: str, cells: Array) -> pl.Series:
    if cells.dtype.kind in "iuf":
        return pl.Series(name, cells.astype(float))
    if cells.dtype.kind == "M":
        return pl.Series(name, cells.astype("datetime64[us]"))
    values = cells.tolist()
    if all(v is None or (isinstance(v, Real) and not isinstance(v, bool)) for v in values):
        return pl.Series(name, np.array(values, dtype=float))
    return _words(name, cells)


def _words(name: str, cells: Array) -> pl.Series:
    return pl.Series(name, [spelled(cell) for cell in cells.tolist()], dtype=pl.String)


def spelled(cell: object) -> str | None:
    """A value as a category. 2 and 2.0 are the same one, since a gap turns integers to floats."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(cell).removesuffix(".0")
    return None if cell is None else str(cell)


def _numbers(series: pl.Series) -> Column:
    numbers = (series if series.dtype.is_numeric() else series.cast(pl.String)).cast(
        pl.Float64, strict=False
    )
    wrong = (numbers.is_null() & series.is_not_null()) | numbers.is_infinite()
    _refuse(series, wrong, "a finite number")
    return Column(numbers.to_numpy())


def _refuse(series: pl.Series, wrong: pl.Series, wanted: str) -> None:
    if wrong.any():
        row = wrong.arg_true()[0]
        raise RuleError(
            f'Column {series.name}, row {row + 1}: "{series[row]}" is not {wanted}. '
            "Correct it or leave it empty."
        )


def _categories(series: pl.Series) -> Column:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise RuleError(f"Column {series.name} holds {series.dtype}. Make it text or numbers.")
    if series.dtype.is_float():
        series = _words(series.name, series.to_numpy())
    words = series.cast(pl.String)
    categories = words.drop_nulls().unique().sort()
    codes = words.cast(pl.Enum(categories)).to_physical().cast(pl.Int32).fill_null(-1)
    return Column(codes.to_numpy(), tuple(categories))
