"""The tables about apps that the API and the command line both give."""

from typing import Any

import polars as pl

from graph.errors import NotFound
from graph.schema import APP, IN_CATEGORY, REQUESTS
from graph.stores.base import Row, Store, Transaction
from server.live.catalogue import UNKNOWN_RISK, card


def categories(apps: pl.DataFrame) -> pl.DataFrame:
    source = pl.col("predicted").replace_strict({True: "predicted", False: "given"}, default="none")
    return apps.select("name", "category", "confidence", app="id", source=source).select(
        "app", "name", "category", "confidence", "source"
    )


def risks(apps: pl.DataFrame) -> pl.DataFrame:
    """Safest first, then the more downloaded."""
    keys = (pl.col("score").fill_null(UNKNOWN_RISK), pl.col("level") == "malicious")
    apps = apps.sort(*keys, -pl.col("popularity").fill_null(0), "id").rename({"id": "app"})
    return apps.select("app", "name", "score", "level", "reason", "verdict", "withheld")


def summary(app: Row) -> dict[str, Any]:
    source = {True: "predicted", False: "given", None: "none"}[app["predicted"]]
    return {
        "id": app["id"],
        **card(app),
        "category_source": source,
        "category_confidence": app["confidence"],
        **{name: app[name] for name in ("version", "popularity", "verdict", "withheld")},
    }


def details(store: Store, id: str) -> dict[str, Any]:
    """What is too bulky to hold in memory for every app."""

    def read(tx: Transaction) -> dict[str, Any]:
        if (app := tx.one(APP, id)) is None:
            raise NotFound("There is no such app.")
        permissions = sorted(tx.neighbours(REQUESTS, [id])["target"])
        return {
            "description": app["description"],
            "categories": tx.neighbours(IN_CATEGORY, [id]).sort("position")["target"].to_list(),
            "permissions": permissions if app["permissions_digest"] else None,
            "attributes": dict(pair.split("=", 1) for pair in app["attributes"] or ()),
        }

    return store.read(read)
