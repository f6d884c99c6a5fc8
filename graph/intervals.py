"""Readings whose `time` has an offset and whose `end` has none, or the reverse.

Which comes first depends on the person's time zone, which a file's reader does not know.
"""

import polars as pl

from graph.clock import place_naive_ends, place_naive_times
from graph.installation import Installation
from graph.schema import USER


def first_reversed(site: Installation, readings: pl.DataFrame, *users: pl.DataFrame) -> int | None:
    """The first `row` that ends before it begins. `users` are about to be imported."""
    mixed = readings.filter(pl.col("end").is_not_null(), pl.col("naive") != pl.col("end_naive"))
    if mixed.is_empty():
        return None
    stored = site.store.read(lambda tx: tx.find(USER, "id", mixed["user"], ("id", "timezone")))
    given = (frame.select("id", "timezone").sort("timezone") for frame in users)
    zones = pl.concat([stored, *given]).drop_nulls().unique("id", keep="last")
    mixed = mixed.join(zones, left_on="user", right_on="id", how="left").with_columns(
        pl.col("timezone").fill_null(site.settings.timezone.key), utc_offset="offset"
    )
    early = place_naive_ends(place_naive_times(mixed)).filter(pl.col("end") < pl.col("time"))
    return min(early["row"], default=None)
