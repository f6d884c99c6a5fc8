"""Scoring versions that the risk job does not: APKs that are not imported, and older installs."""

from collections.abc import Sequence

import polars as pl

from graph.schema import APP
from graph.stores import Transaction
from graph.versions import Version, as_frame
from recommender.risk.scoring import assess
from workers.jobs.risk import read_assessed

_KEY = ("id", "permissions_digest")


def appraise(tx: Transaction, versions: Sequence[tuple[str, Version]]) -> pl.DataFrame:
    """For each, in order, the `risk_` properties that it would get as its app's current version.

    An app must not be its own peer, so the catalogue is scored once for each version of an app.
    """
    rows = [each.row() | {"id": app, "permissions_digest": each.digest} for app, each in versions]
    given = as_frame(rows, APP.schema(_KEY))
    apps = read_assessed(tx)
    distinct = given.unique(_KEY).sort(_KEY).with_columns(turn=pl.int_range(pl.len()).over("id"))
    scores = pl.concat(_scored(apps, part) for part in distinct.partition_by("turn"))
    found = given.select(_KEY).join(
        scores, on=_KEY, how="left", nulls_equal=True, maintain_order="left"
    )
    return found.drop("id").with_columns(risk_digest="permissions_digest")


def _scored(apps: pl.DataFrame, versions: pl.DataFrame) -> pl.DataFrame:
    stored = apps.select(
        "id", "name", "snippets", "description", "categories", "verdict", was="permissions_digest"
    )
    lapsed = (pl.col("verdict") == "benign") & pl.col("was").ne_missing(pl.col(_KEY[1]))
    own = versions.join(stored, on="id", how="left").with_columns(
        pl.col("categories").fill_null([]), pl.when(~lapsed).then("verdict")
    )
    found = assess(pl.concat([apps.join(own, on="id", how="anti"), own], how="diagonal"))
    scores = found.select(pl.exclude("app").name.prefix("risk_"), id="app")
    return versions.select(_KEY).join(scores, on="id")
