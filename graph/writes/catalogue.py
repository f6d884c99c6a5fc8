"""Apps, with their categories and permissions, and locations."""

import polars as pl

from graph.audit import record_all
from graph.schema import APP, CATEGORY, IN_CATEGORY, LOCATION
from graph.stores import Transaction
from graph.versions import FIELDS
from graph.writes.failures import drop_replaced
from graph.writes.nodes import over_stored, upsert_known
from graph.writes.versions import sort_arrivals, write_arrivals


def write_locations(tx: Transaction, rows: pl.DataFrame) -> None:
    upsert_known(tx, LOCATION, over_stored(tx, LOCATION, rows))


def write_apps(tx: Transaction, rows: pl.DataFrame) -> None:
    # A batch that was staged in format 1 lacks the newer columns.
    rows = rows.with_columns(pl.lit(None).alias(name) for name in FIELDS if name not in rows)
    if "file_names" in rows:
        drop_replaced(tx, rows)
    arrivals = sort_arrivals(tx, rows)
    is_older = pl.col("id").is_in(list(arrivals.older))
    said = pl.when(~is_older | (pl.col("verdict") == "malicious")).then("verdict")
    rows = rows.drop(FIELDS).with_columns(said, said=said, in_doubt=pl.lit(None, pl.Boolean))
    changed = pl.col("id").is_in(list(arrivals.lapsed))
    # A catalogue that keeps its verdict column would otherwise clear every later version.
    stale = changed & (pl.col("said") == "benign") & (pl.col("verdict_old") == "benign")
    apps = over_stored(tx, APP, rows)
    apps = apps.with_columns(in_doubt=pl.when(stale).then(True).otherwise("in_doubt"))
    apps = apps.with_columns(
        verdict=pl.when((pl.col("verdict_old") == "malicious") | (pl.col("said") == "malicious"))
        .then(pl.lit("malicious"))
        .when("in_doubt")
        .then(None)
        .when(changed)
        .then("said")
        .otherwise("verdict")
    )
    upsert_known(tx, APP, apps)

    judged = apps.filter(pl.col("verdict").ne_missing(pl.col("verdict_old")))
    detail = pl.col("verdict").fill_null("none: its permissions or signer changed")
    record_all(tx, "import", "verdict", judged.select(subject="id", detail=detail))

    write_arrivals(tx, arrivals)

    given = apps.filter(pl.col("category").list.len() > 0).select(source="id", target="category")
    tx.remove(IN_CATEGORY, "source", given["source"])
    given = given.explode("target", empty_as_null=False).with_columns(
        predicted=False, confidence=1.0, position=pl.int_range(pl.len()).over("source")
    )
    tx.ensure(CATEGORY, given["target"])
    tx.upsert(IN_CATEGORY, given)
