"""Impressions, clicks and recommended installs, counted by day as they are stored."""

import polars as pl

from graph.records import TALLY
from graph.stores import Transaction


def add_to_tallies(tx: Transaction, events: pl.DataFrame) -> None:
    """Takes feedback or installs. An install counts if it names the list that led to it."""
    kind = pl.col("type") if "type" in events.columns else pl.lit("install")
    flags = events.select(
        id=pl.col("time").dt.to_string("%Y-%m-%d"),
        impressions=kind == "impression",
        clicks=kind == "click",
        installs=(kind == "install") & pl.col("recommendation").is_not_null(),
    )
    counted = flags.drop_nulls("id").filter(pl.any_horizontal(pl.exclude("id")))
    if counted.height:
        days = pl.concat([tx.find(TALLY, "id", counted["id"]), counted], how="vertical_relaxed")
        tx.upsert(TALLY, days.group_by("id").sum())
