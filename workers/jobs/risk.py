"""Score each app's permissions."""

from operator import attrgetter

import polars as pl

from graph.schema import APP, PERMISSION, REQUESTS
from graph.stores import Transaction
from graph.versions import with_requests
from recommender.risk.catalogue import lookup
from recommender.risk.scoring import assess
from workers.evidence import read_apps
from workers.jobs.steps import changed, read_whole, write_back
from workers.queue import Lease

_RISK = [name for name in APP.columns if name.startswith("risk_")]
_ENTRY = ("protection", "group", "severity", "description")


def read_assessed(tx: Transaction, *columns: str) -> pl.DataFrame:
    """Every app, with these columns and all that `assess` reads."""
    own = ("name", "snippets", "description", "verdict", "target_sdk", "permissions_digest")
    # A guessed category excuses nothing: an app could write its description to earn one.
    return with_requests(read_apps(tx, *own, *columns, predicted=False), tx.scan(REQUESTS))


def run(lease: Lease) -> str:
    def write(rows: pl.DataFrame, tx: Transaction) -> None:
        tx.upsert(APP, rows.join(tx.find(APP, "id", rows["id"], ["id"]), on="id", how="semi"))

    apps = read_whole(lease, lambda tx: read_assessed(tx, *_RISK))
    scores = assess(apps).select(pl.exclude("app").name.prefix("risk_"), id="app")
    scores = scores.join(apps.select("id", risk_digest="permissions_digest"), on="id")
    write_back(lease, changed(scores, apps), write)
    _describe_permissions(lease)
    # Always, since an earlier attempt may have written its scores and stopped before saying so.
    lease.write(lambda tx: tx.append("apps"))
    high = scores.filter(risk_level="high").height
    return f"{scores['risk_score'].count():,} apps scored, {high:,} of them high"


def _describe_permissions(lease: Lease) -> None:
    stored = lease.site.store.scan(PERMISSION)
    rows = [(id, *attrgetter(*_ENTRY)(lookup(id))) for id in stored["id"]]
    entries = pl.DataFrame(rows, PERMISSION.schema(("id", *_ENTRY)), orient="row")
    write_back(lease, changed(entries, stored), lambda rows, tx: tx.upsert(PERMISSION, rows))
