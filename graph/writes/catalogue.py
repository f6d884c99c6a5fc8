"""Apps, with their categories and permissions, and locations."""

import hashlib

import polars as pl

from graph.audit import record_all
from graph.schema import APP, CATEGORY, IN_CATEGORY, LOCATION, PERMISSION, REQUESTS
from graph.stores import Transaction
from graph.writes.nodes import over_stored, upsert_known


def write_locations(tx: Transaction, rows: pl.DataFrame) -> None:
    upsert_known(tx, LOCATION, over_stored(tx, LOCATION, rows))


def write_apps(tx: Transaction, rows: pl.DataFrame) -> None:
    digests = [_digest(permissions) for permissions in rows["permissions"].to_list()]
    rows = rows.with_columns(
        pl.Series("permissions_digest", digests, pl.String),
        said="verdict",
        in_doubt=pl.lit(None, pl.Boolean),
    )
    changed = pl.col("permissions_digest").ne_missing(pl.col("permissions_digest_old"))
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
    detail = pl.col("verdict").fill_null("none: its permissions changed")
    record_all(tx, "import", "verdict", judged.select(subject="id", detail=detail))

    requests = apps.filter(changed).select(source="id", target="permissions")
    tx.remove(REQUESTS, "source", requests["source"])
    requests = requests.explode("target", empty_as_null=False)
    tx.ensure(PERMISSION, requests["target"])
    tx.upsert(REQUESTS, requests)

    given = apps.filter(pl.col("category").list.len() > 0).select(source="id", target="category")
    tx.remove(IN_CATEGORY, "source", given["source"])
    given = given.explode("target", empty_as_null=False).with_columns(
        predicted=False, confidence=1.0, position=pl.int_range(pl.len()).over("source")
    )
    tx.ensure(CATEGORY, given["target"])
    tx.upsert(IN_CATEGORY, given)


def _digest(permissions: list[str] | None) -> str | None:
    if permissions is None:
        return None
    return hashlib.blake2b("|".join(sorted(permissions)).encode(), digest_size=16).hexdigest()
