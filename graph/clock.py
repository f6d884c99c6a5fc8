"""Between instants and the clock on a person's wall."""

from collections.abc import Callable

import polars as pl

from graph.installation import Installation
from graph.schema import USER
from graph.shapes import Type
from graph.stores import Transaction


def with_zones(
    site: Installation, tx: Transaction, rows: pl.DataFrame, user: str = "user"
) -> pl.DataFrame:
    """Add the `timezone` of the user in that column, or else the installation's."""
    zones = tx.find(USER, "id", rows[user].unique(), ("id", "timezone")).rename({"id": user})
    zoned = rows.join(zones, on=user, how="left", maintain_order="left")
    return zoned.with_columns(pl.col("timezone").fill_null(site.settings.timezone.key))


def _by_zone(rows: pl.DataFrame, column: Callable[[str], pl.Expr]) -> pl.DataFrame:
    zones = rows.partition_by("timezone", as_dict=True) or {("UTC",): rows}
    return pl.concat(part.with_columns(column(str(zone))) for (zone,), part in zones.items())


def place_naive_ends(rows: pl.DataFrame) -> pl.DataFrame:
    """As `place_naive_times`, for `end`."""
    ends = rows.select("timezone", "utc_offset", time="end", naive="end_naive").with_row_index()
    return rows.with_columns(end=place_naive_times(ends).sort("index")["time"])


def place_naive_times(rows: pl.DataFrame) -> pl.DataFrame:
    """Read each `naive` time in its row's `timezone`, and record the offset that this gives."""
    wall = pl.col("time").dt.replace_time_zone(None)
    hour = pl.duration(hours=1, time_unit="ms")

    def instant(zone: str) -> pl.Expr:
        def read(clock: pl.Expr) -> pl.Expr:
            return clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

        # A time that daylight saving skips is read with the offset from before the change.
        placed = pl.coalesce(read(wall), read(wall - hour) + hour).dt.convert_time_zone("UTC")
        return pl.coalesce(placed.cast(Type.TIME.value), "time").alias("instant")

    offset = (pl.col("time") - pl.col("instant")).dt.total_minutes()
    return (
        _by_zone(rows, instant)
        .with_columns(
            time=pl.when("naive").then("instant").otherwise("time"),
            utc_offset=pl.when("naive").then(offset).otherwise("utc_offset"),
        )
        .drop("instant")
    )


def wall_clock() -> pl.Expr:
    """An event's time by its own offset, or null if it has none."""
    shift = pl.duration(minutes="utc_offset", time_unit="ms")
    return pl.col("time").dt.replace_time_zone(None) + shift


def with_local_time(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `local`: the time by its own `utc_offset`, or else in the row's `timezone`."""

    def local(zone: str) -> pl.Expr:
        in_zone = pl.col("time").dt.convert_time_zone(zone).dt.replace_time_zone(None)
        return pl.coalesce(wall_clock(), in_zone).alias("local")

    return _by_zone(rows, local)
