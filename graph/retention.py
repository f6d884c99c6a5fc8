"""Retention: old events go, and the totals that they add up to stay."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

import polars as pl

from graph.activities import ACTIVITIES, Activity
from graph.installation import Installation
from graph.records import EXPIRED
from graph.stores import Transaction
from graph.writes.activity import expired_ids
from graph.writes.totals import fold_into_totals

type Writer = Callable[[Callable[[Transaction], None]], None]


def expire_events(site: Installation, write: Writer) -> int:
    """Remove the events that are older than `retention_days`, and return their number."""
    if site.settings.retention_days is None:
        return 0
    limit = datetime.now(UTC) - timedelta(days=site.settings.retention_days)
    expired = 0
    for activity in ACTIVITIES.values():
        # A reading with an `end` is as old as that.
        times = [name for name in ("time", "end") if name in activity.event.columns]
        events = site.store.scan(activity.event, ("id", "source", *times))
        old = events.filter(pl.max_horizontal(times) < limit).sort("source")
        for batch in old.iter_slices(site.store.batch_rows):
            write(partial(_expire, activity, batch["id"]))
        expired += old.height
    return expired


def _expire(activity: Activity, ids: pl.Series, tx: Transaction) -> None:
    events = tx.find(activity.event, "id", ids)
    if activity.total:
        fold_into_totals(tx, activity, events)
    # The ids are kept, so that importing an old file again counts nothing twice.
    tx.upsert(EXPIRED, events.select(expired_ids(activity), user="source"))
    tx.remove(activity.event, "id", events["id"])
    tx.set_head(expired=True)
    tx.append("expiry", users=events["source"].unique().to_list())
