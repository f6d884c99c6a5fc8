"""When to train, and picking up whatever a process that died has left undone."""

import logging
from datetime import UTC, datetime, timedelta

import polars as pl

from graph.imports import finish_imports
from graph.installation import Installation
from graph.records import IMPORT
from graph.settings import Settings
from graph.stores import Transaction
from workers import snapshots
from workers.queue import ACTIVE, HELD, TRAINING, queue_run, read_jobs, reclaim

_log = logging.getLogger("vouch.schedule")


def tick(site: Installation) -> None:
    silent = datetime.now(UTC) - timedelta(seconds=site.settings.job_lease_seconds)
    if site.store.scan(IMPORT).filter(pl.col("touched") < silent).height:
        finish_imports(site)
    reclaim(site)

    def queue_if_due(tx: Transaction) -> dict[str, str] | None:
        cause = _due(site.settings, tx)  # again, since another worker may have ticked too
        return {"run": queue_run(tx), "cause": cause} if cause else None

    if site.store.read(lambda tx: _due(site.settings, tx)) and (
        queued := site.store.write(queue_if_due)
    ):
        _log.info("training queued", extra=queued)


def _due(settings: Settings, tx: Transaction) -> str | None:
    head, jobs = tx.head(), read_jobs(tx).filter(TRAINING)
    if not head["changes"] or head["restoring"] or jobs.filter(ACTIVE).height:
        return None
    if jobs.is_empty():
        return "there is data, and no training yet"
    last = jobs.row(-1, named=True)
    minutes = (datetime.now(UTC) - last["queued"]) / timedelta(minutes=1)
    rested = minutes >= settings.train_gap_minutes
    held = pl.col("detail").str.starts_with(HELD)  # the same data would be held again
    failed = jobs.filter(~held, run=last["run"], state="failed").height > 0
    damaged = snapshots.history(tx).filter("current", "damaged").height > 0
    # A server that cannot see the snapshots' folder finds every one of them damaged.
    lately = datetime.now(UTC) - timedelta(minutes=settings.train_gap_minutes)
    repairs_fail = jobs.filter(pl.col("queued") > lately)["run"].n_unique() >= 3
    causes = {
        "a person was erased": head["erased_at"] > last["position"],
        "the snapshot is damaged": damaged and not repairs_fail,
        "the last run failed": rested and failed,
        "an import has finished": rested and head["imports"] > last["imports"],
        "much has changed": rested
        and head["changes"] - last["changes"] >= settings.train_after_changes,
        "it is time": minutes >= settings.train_every_minutes,
    }
    return next((cause for cause, holds in causes.items() if holds), None)
