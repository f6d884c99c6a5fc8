"""An app's access in plain words, beside that of the other apps in its category."""

import zlib
from functools import lru_cache
from typing import Any

import polars as pl

from graph.errors import NotFound
from graph.schema import APP, REQUESTS
from graph.stores import Store
from graph.versions import Version, current_versions, with_requests
from recommender.risk.access import KINDS, granted_permissions
from recommender.risk.catalogue import GRAVE, MODERATE, SERIOUS, lookup
from server.live.follower import Follower

MAX_PEERS = 500  # a larger category is sampled, which puts a share within about four points
_GRADES = {GRAVE: "grave", SERIOUS / 2: "serious", MODERATE / 2: "moderate", 0: "everyday"}


def permission_report(live: Follower, id: str) -> dict[str, Any]:
    """`asking` is how many of the `peers` have the same access, or the same permission.

    The gravest comes first.
    """
    catalogue, store = live.stage.catalogue, live.site.store
    if (app := catalogue.find(id)) is None:
        raise NotFound("There is no such app.")
    others = catalogue.apps.drop_nulls("permissions_digest")
    if app["category"]:
        others = others.filter(category=app["category"])
    ids = others["id"].to_list()
    sample = sorted(ids, key=lambda id: zlib.crc32(id.encode()))[:MAX_PEERS]
    digests = others.filter(pl.col("id").is_in(sample))["permissions_digest"]
    peers = _granted(store, tuple(sample), tuple(digests)).filter(pl.col("app") != id)
    own = _granted(store, (id,), (app["permissions_digest"],))
    version = store.read(lambda tx: current_versions(tx, [id])).get(id, Version())
    return {
        "category": app["category"],
        "peers": len(set(sample) - {id}),
        "items": _kinds(own, peers),
        "permissions": _permissions(id, version, own, peers),
    }


def _kinds(own: pl.DataFrame, peers: pl.DataFrame) -> list[dict[str, Any]]:
    asking = _asking(peers, "access")
    kinds = KINDS.join(own, on="access", how="semi").sort(-pl.col("severity"), "can")
    return [
        {"can": can, "grade": _grade(severity), "asking": asking.get(access, 0)}
        for access, can, severity in kinds.select("access", "can", "severity").rows()
    ]


def _permissions(
    id: str, version: Version, own: pl.DataFrame, peers: pl.DataFrame
) -> list[dict[str, Any]]:
    """Those that it asks for, and those that Android adds to them."""
    asking, ceilings = _asking(peers, "permission"), version.ceilings
    asked = {name: lookup(name, id) for name in version.permissions or ()}
    added = {name: lookup(name) for name in own.filter(~pl.col("asked"))["permission"]}
    entries = sorted((added | asked).items(), key=lambda each: (-each[1].severity, each[0]))
    return [
        {
            "name": name,
            "description": entry.description,
            "protection": entry.protection,
            "special": entry.special,
            "grade": _grade(entry.severity),
            "implied": name not in asked,
            "max_sdk": ceilings.get(name),
            "asking": asking.get(entry.name, 0),
        }
        for name, entry in entries
    ]


def _asking(peers: pl.DataFrame, what: str) -> dict[str, int]:
    return dict(peers.group_by(what).agg(pl.n_unique("app")).rows())


def _grade(severity: float) -> str:
    return next(grade for least, grade in _GRADES.items() if severity >= least)


@lru_cache(maxsize=256)
def _granted(store: Store, ids: tuple[str, ...], digests: tuple[str, ...]) -> pl.DataFrame:
    """`digests` only keys the cache, so that changed permissions are read again."""
    columns = ("id", "permissions_digest", "target_sdk")
    apps = store.read(
        lambda tx: with_requests(tx.find(APP, "id", ids, columns), tx.neighbours(REQUESTS, ids))
    )
    return granted_permissions(apps.with_columns(app="id"))
