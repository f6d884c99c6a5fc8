"""Every app's category or risk, as a table."""

from collections.abc import Sequence

import polars as pl

from recommender.risk.levels import UNKNOWN_RISK

SOURCES = {True: "predicted", False: "given", None: "none"}  # by `predicted`


def categories(apps: pl.DataFrame) -> pl.DataFrame:
    source = pl.col("predicted").replace_strict(SOURCES)
    return apps.select("name", "category", "confidence", app="id", source=source).select(
        "app", "name", "category", "confidence", "source"
    )


def risks(apps: pl.DataFrame, more: Sequence[str] = ()) -> pl.DataFrame:
    """Safest first, then the more downloaded. `suspicion` is there if any app has one."""
    keys = (pl.col("score").fill_null(UNKNOWN_RISK), pl.col("level") == "malicious")
    apps = apps.sort(*keys, -pl.col("popularity").fill_null(0), "id", *more).rename({"id": "app"})
    learned = ["suspicion"] if apps["suspicion"].count() else []
    return apps.select(
        "app", "name", "score", "level", "reason", "verdict", "withheld", *learned, *more
    )
