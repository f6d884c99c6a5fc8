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

    The catalogue is scored once, however many versions there are.
    """
    rows = [each.row() | {"id": app, "permissions_digest": each.digest} for app, each in versions]
    given = as_frame(rows, APP.schema(_KEY))
    stored = read_assessed(tx)
    peers = stored.drop_nulls("permissions")
    described = stored.select("id", "name", "snippets", "description", "categories")
    # The first version of an app that is nobody's peer yet joins the catalogue.
    is_other = pl.col("id").is_in(peers["id"].implode()) | ~pl.col("id").is_first_distinct()
    own = given.unique(_KEY).sort(_KEY, nulls_last=True).with_columns(other_version=is_other)
    own = own.join(described, on="id", how="left", maintain_order="left")
    apps = pl.concat([peers, own], how="diagonal").sort("id", maintain_order=True)
    scores = assess(apps).select(pl.exclude("app").name.prefix("risk_"))
    scores = apps.select(*_KEY, "other_version").hstack(scores).drop_nulls("other_version")
    found = given.select(_KEY).join(
        scores, on=_KEY, how="left", nulls_equal=True, maintain_order="left"
    )
    return found.drop("id", "other_version").with_columns(risk_digest="permissions_digest")
