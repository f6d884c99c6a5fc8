"""Blocklists. A package gets its verdict at once; a hash or signer waits for apps that match."""

from collections.abc import Iterable

import polars as pl

from graph.audit import record_all
from graph.records import BLOCK, VERSION
from graph.schema import APP
from graph.stores import Transaction

_LISTS = ("signer", "sha256")


def entries(blocklist: pl.DataFrame) -> pl.DataFrame:
    """A row for each package, hash and signer."""
    kinds = ["package", "sha256", "signer"]
    rows = blocklist.with_columns(pl.col("withdrawn").fill_null(False)).unpivot(
        kinds, index=["label", "withdrawn", "vouch_cleared"], variable_name="kind", value_name="id"
    )
    entries = rows.drop_nulls("id").group_by("id", is_package=pl.col("kind") == "package")
    # Rows for one entry that disagree clear nothing.
    cleared = pl.when(pl.col("vouch_cleared").n_unique() == 1).then(pl.first("vouch_cleared"))
    merged = entries.agg(pl.min("kind", "label"), pl.col("withdrawn").all(), cleared=cleared)
    return merged.drop("is_package").sort("id", "kind")


def write_blocklist(tx: Transaction, rows: pl.DataFrame) -> None:
    """Takes (id, kind, label, withdrawn, cleared), where `kind` is the column that `id` was in."""
    digests = rows.filter(pl.col("kind") != "package")
    tx.remove(BLOCK, "id", digests.filter("withdrawn")["id"])
    digests = digests.filter(~pl.col("withdrawn"))
    tx.upsert(BLOCK, digests.select("id", "kind"))
    tx.upsert(BLOCK, digests.select(list(BLOCK.columns)).drop_nulls("label"))

    packages = rows.filter(kind="package", withdrawn=False)
    tx.ensure(APP, packages["id"])
    _block(tx, packages.select("id", detail=_detail(pl.lit("its package"))))
    if digests.height:
        pairs = digests_of(tx.scan(APP, ("id", *_LISTS)), tx.scan(VERSION, ("app", *_LISTS)))
        cleared = digests.select("id", app="cleared").explode("app", empty_as_null=False)
        _block(tx, _matches(pairs.join(cleared, on=("app", "id"), how="anti"), digests))


def digests_of(apps: pl.DataFrame, versions: pl.DataFrame) -> pl.DataFrame:
    """(app, id) for each hash and signer of each version."""
    known = pl.concat([apps.select(*_LISTS, app="id"), versions.select(*_LISTS, "app")])
    pairs = pl.concat(known.select("app", id=name).drop_nulls() for name in _LISTS)
    return pairs.explode("id", empty_as_null=False)


def block_matching(tx: Transaction, digests: Iterable[tuple[str, str]]) -> None:
    """Takes pairs of an app and a hash or signer of one of its versions."""
    pairs = pl.DataFrame(list(digests), {"app": pl.String, "id": pl.String}, orient="row")
    if pairs.height:
        _block(tx, _matches(pairs, tx.find(BLOCK, "id", pairs["id"])))


def _matches(pairs: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
    what = pl.format("its {} {}", "kind", "id")
    return pairs.join(blocks, on="id").select(id="app", detail=_detail(what))


def _detail(what: pl.Expr) -> pl.Expr:
    label = pl.format(", as {}", "label").fill_null("")
    return pl.format("malicious: {} is on a blocklist{}", what, label)


def _block(tx: Transaction, apps: pl.DataFrame) -> None:
    already = tx.find(APP, "id", apps["id"], ("id", "verdict")).filter(verdict="malicious")
    apps = apps.join(already, on="id", how="anti").group_by("id").agg(pl.min("detail")).sort("id")
    tx.upsert(APP, apps.select("id", verdict=pl.lit("malicious")))
    record_all(tx, "import", "verdict", apps.rename({"id": "subject"}))
