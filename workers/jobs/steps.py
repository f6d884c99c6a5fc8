"""Reading the graph and writing back, as every job does."""

from collections.abc import Callable
from functools import partial

import polars as pl

from graph.imports import between_imports
from graph.stores import Transaction
from workers.queue import Lease


def read_whole[T](lease: Lease, read: Callable[[Transaction], T]) -> T:
    return between_imports(lease.site, lambda: lease.site.store.read(read))


def changed(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    return rows.join(stored, on=rows.columns, how="anti", nulls_equal=True, maintain_order="left")


def write_back(
    lease: Lease, rows: pl.DataFrame, write: Callable[[pl.DataFrame, Transaction], None]
) -> None:
    for batch in rows.iter_slices(lease.site.store.batch_rows):
        lease.write(partial(write, batch))
