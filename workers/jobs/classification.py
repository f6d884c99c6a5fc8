"""Give a category to each app that has none."""

import polars as pl

from graph.schema import IN_CATEGORY, USED
from graph.stores import Transaction
from recommender.classification.maxent import classify
from recommender.evidence import Evidence
from workers.evidence import read_apps, read_contexts
from workers.jobs.steps import changed, read_whole, write_back
from workers.queue import Lease


def run(lease: Lease) -> str:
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

    labels = classify(*read_whole(lease, read)).rename({"app": "source", "category": "target"})
    labels = labels.with_columns(predicted=True, position=pl.lit(0, pl.Int64))
    write_back(lease, changed(labels, lease.site.store.scan(IN_CATEGORY)), write)
    if labels.height:
        lease.write(lambda tx: tx.append("apps"))
    return f"{labels.height:,} apps given a category"
