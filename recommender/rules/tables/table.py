"""A frame or an array as columns of numbers and of coded categories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recommender.rules.errors import RuleError

type Array = NDArray[Any]
type Kind = Literal["category", "number"]


@dataclass(frozen=True, eq=False)
class Column:
    """Floats with NaN for unknown, or positions in the sorted `categories` with −1 for unknown."""

    values: Array
    categories: tuple[str, ...] | None = None

    @property
    def kind(self) -> Kind:
        return "number" if self.categories is None else "category"

    @property
    def unknown(self) -> Array:
        return np.isnan(self.values) if self.categories is None else self.values < 0


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    height: int

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    def take(self, rows: Array) -> Table:
        columns = {name: Column(c.values[rows], c.categories) for name, c in self.columns.items()}
        return Table(columns, len(rows))


def encode(data: Any, kinds: Mapping[str, Kind] | None = None, names: Sequence[str] = ()) -> Table:
    """Read a Polars frame, a pandas frame or an array, whose columns are named x0, x1, ...

    With `kinds`, read those columns as those kinds, and ignore any other. `names` replace the
    columns' own, in order.
    """
    if isinstance(data, Table):
        return data
    series = _series(data)
    if names:
        series = {name: s.alias(name) for name, s in zip(names, series.values(), strict=True)}
    kinds = _kinds(series) if kinds is None else kinds
    if absent := [name for name in kinds if name not in series]:
        raise RuleError(f"The rules need columns that the table lacks: {', '.join(absent)}.")
    read = {"number": _numbers, "category": _categories}
    return Table({name: read[kind](series[name]) for name, kind in kinds.items()}, len(data))


def _kinds(series: Mapping[str, pl.Series]) -> dict[str, Kind]:
    return {name: "number" if s.dtype.is_numeric() else "category" for name, s in series.items()}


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
    return _words(name, cells) if column.dtype == "category" else _from_array(name, cells)


def _from_array(name: str, cells: Array) -> pl.Series:
    if cells.dtype.kind in "iuf":
        return pl.Series(name, cells.astype(float))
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
    if wrong.any():
        row = wrong.arg_true()[0]
        raise RuleError(
            f'Column {series.name}, row {row + 1}: "{series[row]}" is not a finite number. '
            "Correct it or leave it empty."
        )
    return Column(numbers.to_numpy())


def _categories(series: pl.Series) -> Column:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise RuleError(f"Column {series.name} holds {series.dtype}. Make it text or numbers.")
    if series.dtype.is_float():
        series = _words(series.name, series.to_numpy())
    words = series.cast(pl.String)
    categories = words.drop_nulls().unique().sort()
    codes = words.cast(pl.Enum(categories)).to_physical().cast(pl.Int32).fill_null(-1)
    return Column(codes.to_numpy(), tuple(categories))
