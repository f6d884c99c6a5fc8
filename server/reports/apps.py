"""Apps' categories, risk and details."""

import re
from contextlib import suppress
from typing import Any

import orjson
import polars as pl

from graph.errors import NotFound, Unavailable
from graph.schema import APP, IN_CATEGORY
from graph.stores.base import Row, Store, Transaction
from server.live.catalogue import card
from server.live.follower import Follower
from server.reports.review import lapsed_apps
from server.reports.standings import SOURCES
from server.reports.versions import histories


def summary(app: Row) -> dict[str, Any]:
    return {
        "id": app["id"],
        **card(app),
        "category_source": SOURCES[app["predicted"]],
        "category_confidence": app["confidence"],
        **{name: app[name] for name in ("version", "popularity", "verdict", "withheld")},
        **{name: app[name] for name in ("permissions_digest", "suspicion")},
    }


def details(store: Store, id: str) -> dict[str, Any]:
    """What is too bulky to hold in memory for every app."""

    def read(tx: Transaction) -> dict[str, Any]:
        if (app := tx.one(APP, id)) is None:
            raise NotFound("There is no such app.")
        versions = histories(tx, [id])[id]
        attributes = dict(pair.split("=", 1) for pair in app["attributes"] or ())
        is_scored = app["risk_digest"] == app["permissions_digest"] and not app["fault"]
        points = app["risk_contributions"] if is_scored else None
        return {
            "description": app["description"],
            "categories": tx.neighbours(IN_CATEGORY, [id]).sort("position")["target"].to_list(),
            "permissions": next(each["permissions"] for each in versions if each["current"]),
            "attributes": attributes,
            "contributions": orjson.loads(points) if points else None,
            "anti_features": re.findall(r"[^|,\s][^|,]*", attributes.get("anti_features", "")),
            "versions": versions,
            "fault": app["fault"],
        }

    return store.read(read) | {"lapsed": id in lapsed_apps(store)}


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


def category_names(apps: pl.DataFrame) -> list[str]:
    return apps["category"].drop_nulls().unique().sort().head(1000).to_list()
