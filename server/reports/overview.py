"""The state of an installation at a glance."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import polars as pl

from graph import schema
from graph.records import TALLY
from graph.shapes import Shape
from graph.stores import Transaction
from server.live.follower import Follower
from server.reports.review import selection
from workers.queue import ACTIVE, last_ended, read_jobs
from workers.snapshots import history

DAYS = 30
LEVELS = ("low", "unknown", "medium", "high", "malicious")
_COUNTED: dict[str, list[Shape]] = {
    "people": [schema.USER],
    "apps": [schema.APP],
    "places": [schema.LOCATION],
    "uses": [schema.USED],
    "contacts": [schema.CALLED],
    "events": list(schema.EVENTS),
}


def overview(live: Follower) -> dict[str, Any]:
    def read(tx: Transaction) -> tuple[dict[str, int], int, pl.DataFrame, pl.DataFrame]:
        counts = {name: sum(map(tx.count, shapes)) for name, shapes in _COUNTED.items()}
        return counts, tx.head()["changes"], read_jobs(tx), tx.scan(TALLY)

    counts, changes, jobs, tallies = live.site.store.read(read)
    stage = live.stage
    apps, snapshot = stage.catalogue.apps, stage.snapshot
    before = jobs.filter(pl.col("position") <= (snapshot.position if snapshot else -1))
    learned = before.filter(name="ranking", state="succeeded")["changes"]
    last = last_ended(jobs)
    return {
        "counts": counts,
        "model": {
            "published": snapshot and snapshot.published,
            "changes_since": changes - learned[-1] if len(learned) else None,
            "training": jobs.filter(ACTIVE).height > 0,
            "rolled_back": not live.site.store.read(history)["current"].head(1).all(),
            "fault": live.snapshot_fault,
        },
        "risk": dict.fromkeys(LEVELS, 0) | dict(apps["level"].value_counts().rows()),
        "days": _days(tallies),
        "attention": {
            "failed_jobs": last.filter(state="failed")["name"].to_list(),
            "unscored": apps.filter(withheld="unscored").height,
            **{
                queue: selection(live, queue).height
                for queue in ("withheld", "lapsed", "uncertain")
            },
        },
    }


def _days(tallies: pl.DataFrame) -> list[dict[str, Any]]:
    """Up to the last day with an impression, leaving out those from clocks set in the future."""
    tallies = tallies.select(pl.exclude("id"), day=pl.col("id").str.to_date(strict=False))
    shown = tallies.filter(pl.col("impressions") > 0, pl.col("day") <= datetime.now(UTC).date())
    days: list[date] = shown["day"].sort().to_list()
    if not days:
        return []
    first = max(days[0], days[-1] - timedelta(DAYS - 1))
    span = pl.date_range(first, days[-1], eager=True).to_frame("day")
    return span.join(tallies, on="day", how="left", maintain_order="left").fill_null(0).to_dicts()
