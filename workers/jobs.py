"""The jobs. Each reads the graph, learns, writes back, and says in a line what it did."""

from collections.abc import Callable
from functools import partial

import polars as pl

from graph.cypher import discard_copy
from graph.erasure import remove_orphans
from graph.imports import between_imports
from graph.retention import expire_events
from graph.schema import APP, IN_CATEGORY, LIKES, REQUESTS, USED, USER
from graph.stores import Transaction
from recommender.affinity import affinities
from recommender.classification.maxent import classify
from recommender.evidence import Evidence
from recommender.ranking.training import fit
from recommender.risk.scoring import assess
from workers import snapshots
from workers.evidence import read_apps, read_contexts, read_evidence
from workers.queue import Lease, read_jobs

_RISK = ("risk_score", "risk_level", "risk_reason", "risk_digest")


def upkeep(lease: Lease) -> str:
    site = lease.site
    expired = expire_events(site, lease.write)
    tidied = site.store.read(read_jobs).filter(name="upkeep", state="succeeded")["position"]
    if site.store.head()["erased_at"] > max(tidied, default=0):
        remove_orphans(site, lease.write)
    discard_copy(site)
    return f"{expired:,} events expired"


def classification(lease: Lease) -> str:
    def read(tx: Transaction) -> tuple[pl.DataFrame, pl.DataFrame]:
        apps = read_apps(tx, "name", "description", "snippets", predicted=False)
        if (apps["categories"].list.len() > 0).n_unique() < 2:  # nothing to learn, or to label
            return apps, Evidence.of().contexts
        return apps, read_contexts(lease.site, tx, tx.scan(USED))

    def write(rows: pl.DataFrame, tx: Transaction) -> None:
        given = tx.neighbours(IN_CATEGORY, rows["source"]).filter(predicted=False)
        rows = rows.join(given, on="source", how="anti")  # an import may have come first
        tx.remove(IN_CATEGORY, "source", rows["source"])
        tx.upsert(IN_CATEGORY, rows)

    labels = classify(*_read(lease, read)).rename({"app": "source", "category": "target"})
    labels = labels.with_columns(predicted=True, position=pl.lit(0, pl.Int64))
    _write_back(lease, _changed(labels, lease.site.store.scan(IN_CATEGORY)), write)
    if labels.height:
        lease.write(lambda tx: tx.append("apps"))
    return f"{labels.height:,} apps given a category"


def risk(lease: Lease) -> str:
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

    apps = _read(lease, read)
    scores = assess(apps).select(pl.exclude("app").name.prefix("risk_"), id="app")
    scores = scores.join(apps.select("id", risk_digest="permissions_digest"), on="id")
    _write_back(lease, _changed(scores, apps), write)
    # Always, since an earlier attempt may have written its scores and stopped before saying so.
    lease.write(lambda tx: tx.append("apps"))
    high = scores.filter(risk_level="high").height
    return f"{scores['risk_score'].count():,} apps scored, {high:,} of them high"


def affinity(lease: Lease) -> str:
    likes = affinities(_read(lease, partial(read_evidence, lease.site)))
    likes = likes.rename({"user": "source", "category": "target"})
    stored = lease.site.store.scan(LIKES)
    lapsed = stored.select(LIKES.key).join(likes, on=LIKES.key, how="anti")
    _write_back(lease, lapsed, lambda rows, tx: tx.delete(LIKES, rows))
    _write_back(lease, _changed(likes, stored), lambda rows, tx: tx.upsert(LIKES, rows))
    return f"{likes['source'].n_unique():,} people's categories"


def ranking(lease: Lease) -> str:
    def read(tx: Transaction) -> tuple[int, Evidence, pl.DataFrame]:
        # The position is taken first: replaying what the snapshot already holds does no harm.
        return tx.head()["position"], read_evidence(lease.site, tx), tx.scan(USER)

    position, evidence, users = _read(lease, read)
    model = fit(evidence, lambda step: lease.update(detail=step))
    zones = dict(users.select("id", "timezone").drop_nulls().rows())
    snapshots.publish(lease, position, model, zones)
    return f"{len(model.users):,} people, {len(model.apps):,} apps"


RUN: dict[str, Callable[[Lease], str]] = {
    job.__name__: job for job in (upkeep, classification, risk, ranking, affinity)
}


def _read[T](lease: Lease, read: Callable[[Transaction], T]) -> T:
    return between_imports(lease.site, lambda: lease.site.store.read(read))


def _changed(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    return rows.join(stored, on=rows.columns, how="anti", nulls_equal=True, maintain_order="left")


def _write_back(
    lease: Lease, rows: pl.DataFrame, write: Callable[[pl.DataFrame, Transaction], None]
) -> None:
    for batch in rows.iter_slices(lease.site.store.batch_rows):
        lease.write(partial(write, batch))
