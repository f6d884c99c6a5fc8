"""Apps' categories, risk and details."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from graph.errors import NotFound, Unavailable
from graph.schema import APP, IN_CATEGORY, REQUESTS
from graph.stores.base import Row, Store, Transaction
from server.live.catalogue import UNKNOWN_RISK, card
from server.live.follower import Follower
from server.reports.search import containing

CERTAIN = 0.8  # a predicted category with less confidence waits for review
_SOURCES = {True: "predicted", False: "given", None: "none"}  # by `predicted`


def categories(apps: pl.DataFrame) -> pl.DataFrame:
    source = pl.col("predicted").replace_strict(_SOURCES)
    return apps.select("name", "category", "confidence", app="id", source=source).select(
        "app", "name", "category", "confidence", "source"
    )


def risks(apps: pl.DataFrame, more: Sequence[str] = ()) -> pl.DataFrame:
    """Safest first, then the more downloaded. `suspicion` is there if any app has one."""
    keys = (pl.col("score").fill_null(UNKNOWN_RISK), pl.col("level") == "malicious")
    apps = apps.sort(*keys, -pl.col("popularity").fill_null(0), "id", *more).rename({"id": "app"})
    learned = ["suspicion"] if apps["suspicion"].count() else []
    return apps.select(
        "app", "name", "score", "level", "reason", "verdict", "withheld", *learned, *more
    )


def summary(app: Row) -> dict[str, Any]:
    return {
        "id": app["id"],
        **card(app),
        "category_source": _SOURCES[app["predicted"]],
        "category_confidence": app["confidence"],
        **{name: app[name] for name in ("version", "popularity", "verdict", "withheld")},
        "permissions_digest": app["permissions_digest"],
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


def described(live: Follower, id: str) -> dict[str, Any]:
    """The summary, and the details too if the graph can be reached."""
    catalogue, more = live.stage.catalogue, {}
    if live.reachable:
        with suppress(Unavailable):
            more = details(live.site.store, id)
            if catalogue.find(id) is None:  # first met in an event, since the catalogue was read
                catalogue.refresh([id])
    if (record := catalogue.find(id)) is None:
        raise NotFound("There is no such app.")
    return summary(record) | more


def selection(apps: pl.DataFrame, only: str | None, search: str = "") -> pl.DataFrame:
    """The apps of one level or review queue, the most pressing first, or else all by id."""
    apps = containing(apps, ("id", "name", "category"), search)
    if only == "withheld":
        apps = apps.filter(withheld="high_risk")
        return apps.sort(-pl.col("popularity").fill_null(0), -pl.col("score"), "id")
    if only == "uncertain":
        return apps.filter("predicted", pl.col("confidence") < CERTAIN).sort("confidence", "id")
    if only == "judged":
        return apps.drop_nulls("verdict")
    return apps.filter(level=only) if only else apps


def category_names(apps: pl.DataFrame) -> list[str]:
    return apps["category"].drop_nulls().unique().sort().head(1000).to_list()
