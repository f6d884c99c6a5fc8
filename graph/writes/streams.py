"""What SENSED keeps of a stream, so that the present can be known without reading the past.

`recent` lists the readings that decide every moment from `since` on: the last few, any that are
still to come, and those that began earlier and may yet apply. `since` is null while that is all.
"""

from datetime import UTC, datetime

import polars as pl

from graph.schema import CONTEXT_EVENT, SENSED, TIME
from graph.stores import Transaction
from graph.writes.totals import PAIR

_LAST_FEW = 8  # so that a question about a moment ago needs no more than one about now
_COLUMNS = (*PAIR, "id", "time", "end", "value")


def add_to_streams(tx: Transaction, new: pl.DataFrame) -> None:
    if new.is_empty():
        return
    stored = tx.get(SENSED, new.select(PAIR).unique(), (*PAIR, "since", "recent"))
    readings = pl.concat([recent_readings(tx, stored), new.select(_COLUMNS)])
    tx.upsert(SENSED, summaries(readings.join(stored.drop("recent"), on=PAIR, how="left")))


def recent_readings(tx: Transaction, streams: pl.DataFrame) -> pl.DataFrame:
    """Those that retention has left."""
    return tx.find(CONTEXT_EVENT, "id", streams["recent"].explode(empty_as_null=False), _COLUMNS)


def summaries(readings: pl.DataFrame) -> pl.DataFrame:
    """SENSED, from readings that decide every moment from their column `since` on."""
    time, end = pl.col("time"), pl.col("end")
    past = time.filter(time <= pl.lit(datetime.now(UTC), TIME.value)).unique()
    oldest_kept = past.sort(descending=True).slice(_LAST_FEW - 1, 1).first()
    starts = readings.group_by(PAIR).agg(oldest_kept=oldest_kept)
    older = (time < pl.col("since")).fill_null(False)
    # An interval never applies again once a later one has begun that ends no sooner.
    ends = pl.when(older).then(end).fill_null(pl.col("since"))
    outlasts = end > ends.cum_max(reverse=True).shift(-1).fill_null(pl.col("since"))
    return (
        readings.join(starts, on=PAIR)
        .with_columns(since=pl.max_horizontal("since", "oldest_kept"))
        .sort(*PAIR, "time", "end", "value", "id", descending=[*[False] * 3, True, False, False])
        .group_by(PAIR, maintain_order=True)
        .agg(
            pl.first("since"),
            last=time.max(),
            recent=pl.col("id").filter(~older | (outlasts & (end > pl.col("since")))),
        )
    )
