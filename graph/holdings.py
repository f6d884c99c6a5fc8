"""Which apps a person has or has dismissed: the ones that their lists leave out."""

from collections.abc import Callable, Sequence

import polars as pl

from graph.schema import DISMISSED, INSTALLED, UNINSTALLED, USED
from graph.shapes import Edge
from graph.stores import Transaction
from graph.writes.totals import PAIR


def holdings(tx: Transaction, keys: pl.DataFrame | None = None) -> pl.DataFrame:
    """(source, target, dismissed) for these users or pairs, or for everyone.

    People have what is installed, and what they have used and not since removed.
    """
    read: Callable[[Edge, Sequence[str]], pl.DataFrame] = (
        tx.scan if keys is None else lambda edge, columns: tx.get(edge, keys, columns)
    )
    used = read(USED, (*PAIR, "last"))
    if (removals := read(UNINSTALLED, (*PAIR, "time"))).height:
        used = used.join(removals.group_by(PAIR).agg(pl.max("time")), on=PAIR, how="left")
        used = used.filter(pl.col("time").is_null() | (pl.col("last") > pl.col("time")))
    has = pl.concat([read(INSTALLED, PAIR), used.select(PAIR)]).with_columns(dismissed=False)
    dismissed = read(DISMISSED, PAIR).with_columns(dismissed=True)
    return pl.concat([dismissed, has]).unique(PAIR, keep="first")
