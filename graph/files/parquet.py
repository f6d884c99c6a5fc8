"""Parquet files."""

from pathlib import Path

import polars as pl

from graph.errors import InvalidInput
from graph.files.cells import Cells, iso_times, kind_of, spell_column
from graph.files.header import NESTS, Header
from graph.files.options import limit_shape
from graph.tables import Kind


def read_parquet(path: Path, header: Header) -> Cells:
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        nests = [
            name
            for name, dtype in scan.collect_schema().items()
            if name.strip().lower() in NESTS and dtype == pl.Struct
        ]
        scan = scan.unnest(nests, separator=".") if nests else scan
        targets = header.columns(scan.collect_schema().names())
        limit_shape(scan.select(pl.len()).collect().item(), len(targets))
        columns = [
            _spell(values, kind_of(header.table, target)).alias(target)
            for values, target in zip(scan.collect(), targets, strict=True)
            if target
        ]
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise InvalidInput("is not a Parquet file, or is damaged.") from None
    return Cells(pl.DataFrame(columns).with_row_index("row", 1).cast({"row": pl.Int64}))


def _spell(values: pl.Series, kind: Kind | None) -> pl.Series:
    """`spell_column`, vectorised for the types that fill large files."""
    dtype = values.dtype
    if isinstance(dtype, pl.Datetime):
        return iso_times(values)
    if dtype.is_float() and kind in (Kind.ID, Kind.CONTACT):
        return spell_column("", values.to_list(), kind)
    if dtype.is_float() or dtype.is_decimal():
        text = values.cast(pl.String).replace("NaN", None).str.replace(r"\.0+$", "")
        if kind in (Kind.NUMBER, Kind.COUNT):
            return text.str.replace(r"\.\d{3}$", "${0}0")
        return text
    if dtype.is_nested() or dtype == pl.Duration:
        return spell_column("", values.to_list(), kind)
    return values.cast(pl.String)
