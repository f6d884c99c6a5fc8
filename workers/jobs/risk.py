"""Score each app's permissions."""

import polars as pl

from graph.schema import APP, REQUESTS
from graph.stores import Transaction
from recommender.risk.scoring import assess
from workers.evidence import read_apps
from workers.jobs.steps import changed, read_whole, write_back
from workers.queue import Lease

_RISK = ("risk_score", "risk_level", "risk_reason", "risk_digest")


def run(lease: Lease) -> str:
    def read(tx: Transaction) -> pl.DataFrame:
        # A guessed category excuses nothing: an app could write its description to earn one.
        apps = read_apps(tx, "permissions_digest", *_RISK, predicted=False)
        asked = tx.scan(REQUESTS).group_by(id="source").agg(permissions=pl.col("target").sort())
        has_data = pl.col("permissions_digest").is_not_null()
        return apps.join(asked, on="id", how="left").with_columns(
            pl.when(has_data).then(pl.col("permissions").fill_null([]))
        )

    def write(rows: pl.DataFrame, tx: Transaction) -> None:
        tx.upsert(APP, rows.join(tx.find(APP, "id", rows["id"], ["id"]), on="id", how="semi"))

    apps = read_whole(lease, read)
    scores = assess(apps).select(pl.exclude("app").name.prefix("risk_"), id="app")
    scores = scores.join(apps.select("id", risk_digest="permissions_digest"), on="id")
    write_back(lease, changed(scores, apps), write)
    # Always, since an earlier attempt may have written its scores and stopped before saying so.
    lease.write(lambda tx: tx.append("apps"))
    high = scores.filter(risk_level="high").height
    return f"{scores['risk_score'].count():,} apps scored, {high:,} of them high"
