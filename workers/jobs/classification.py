"""Give a category to each app that has none."""

import polars as pl

from graph.holdings import holdings
from graph.installation import Installation
from graph.schema import CATEGORY, IN_CATEGORY, IN_SEGMENT, REQUESTS, USED
from graph.stores import Transaction
from recommender.classification.maxent import classify
from recommender.evidence import Evidence
from recommender.text.prose import has_text
from workers.categories import mend_tree, read_taxonomy, tree_changes
from workers.evidence import read_apps, read_contexts
from workers.jobs.steps import changed, read_whole, write_back
from workers.queue import WARNING, Lease
from workers.texts import TEXT_COLUMNS, open_encoder, with_web_text

_IS_LABELLED = pl.col("categories").list.len() > 0


def run(lease: Lease) -> str:
    settings = lease.site.settings
    taxonomy = read_taxonomy(settings.taxonomy) if settings.taxonomy else None
    apps, contexts, segments = read_whole(lease, lambda tx: _read(lease.site, tx))
    needs_model = apps.filter(~_IS_LABELLED, has_text()).height
    encoder, fault = open_encoder(settings) if needs_model else (None, None)
    guesses = classify(apps, contexts, segments=segments, embed=encoder, taxonomy=taxonomy)
    _store(lease, guesses)
    detail = f"{guesses.height:,} apps given a category"
    if encoder:
        encoder.cache.prune()
        if encoder.put_off:
            detail += f"; {encoder.put_off:,} texts are left for later runs to embed"
    if fault:
        detail += (
            f". {WARNING}The embedding model {settings.embedding_model} {fault}, so words were"
            " matched by spelling alone. VOUCH_EMBEDDING_MODEL can name a folder, or be off."
        )
    return detail


def _read(site: Installation, tx: Transaction) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    apps = with_web_text(read_apps(tx, *TEXT_COLUMNS, predicted=False))
    segments = tx.scan(IN_SEGMENT).select(user="source", segment="target")
    if apps.select(_IS_LABELLED.n_unique()).item() < 2:  # nothing to learn, or to label
        return apps.with_columns(permissions=None), Evidence.of().contexts, segments
    asked = tx.scan(REQUESTS).group_by(id="source").agg(permissions=pl.col("target").sort())
    # Installs, and uses without any context, still tell who an app's audience is.
    audience = holdings(tx).filter(dismissed=False).select(user="source", app="target")
    contexts = pl.concat([read_contexts(site, tx, tx.scan(USED)), audience], how="diagonal")
    return apps.join(asked, on="id", how="left"), contexts, segments


def _store(lease: Lease, guesses: pl.DataFrame) -> None:
    def replace(rows: pl.DataFrame, tx: Transaction) -> None:
        given = tx.neighbours(IN_CATEGORY, rows["source"]).filter(predicted=False)
        rows = rows.join(given, on="source", how="anti")  # an import may have come first
        tx.remove(IN_CATEGORY, "source", rows["source"])
        rows = rows.drop_nulls("target")
        tx.ensure(CATEGORY, rows["target"])
        tx.upsert(IN_CATEGORY, rows)

    store = lease.site.store
    labels = guesses.rename({"app": "source", "category": "target"})
    labels = labels.with_columns(predicted=True, position=pl.lit(0, pl.Int64))
    stored = store.scan(IN_CATEGORY).filter("predicted")
    withdrawn = stored.join(labels, on="source", how="anti").select("source")
    write_back(lease, pl.concat([changed(labels, stored), withdrawn], how="diagonal"), replace)
    missing, empty = store.read(tree_changes)
    if is_untidy := missing.height or empty:
        lease.write(mend_tree)
    if labels.height or withdrawn.height or is_untidy:
        lease.write(lambda tx: tx.append("apps"))
