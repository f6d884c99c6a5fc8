"""An app's access in plain words, beside that of the other apps in its category."""

import zlib
from functools import lru_cache
from typing import Any

import polars as pl

from graph.errors import NotFound
from graph.schema import APP, REQUESTS
from graph.stores import Store
from graph.versions import with_requests
from recommender.risk.access import granted_access
from recommender.risk.catalogue import GRAVE, MODERATE, SERIOUS
from server.live.follower import Follower

MAX_PEERS = 500  # a larger category is sampled, which puts a share within about four points
_GRADES = {GRAVE: "grave", SERIOUS / 2: "serious", MODERATE / 2: "moderate", 0: "everyday"}


def permission_report(live: Follower, id: str) -> dict[str, Any]:
    """`asking` is how many of the `peers` have the same access. The gravest comes first."""
    catalogue = live.stage.catalogue
    if (app := catalogue.find(id)) is None:
        raise NotFound("There is no such app.")
    others = catalogue.apps.drop_nulls("permissions_digest")
    if app["category"]:
        others = others.filter(category=app["category"])
    ids = others["id"].to_list()
    sample = sorted(ids, key=lambda id: zlib.crc32(id.encode()))[:MAX_PEERS]
    digests = others.filter(pl.col("id").is_in(sample))["permissions_digest"]
    peers = _access(live.site.store, tuple(sample), tuple(digests)).filter(pl.col("app") != id)
    own = _access(live.site.store, (id,), (app["permissions_digest"],))
    rows = own.join(peers.group_by("access").len("asking"), on="access", how="left").fill_null(0)
    items = [
        {
            "can": can,
            "grade": next(g for n, g in _GRADES.items() if severity >= n),
            "asking": asking,
        }
        for can, severity, asking in rows.sort(-pl.col("severity"), "can")
        .select("can", "severity", "asking")
        .rows()
    ]
    return {"category": app["category"], "peers": len(set(sample) - {id}), "items": items}


@lru_cache(maxsize=256)
def _access(store: Store, ids: tuple[str, ...], digests: tuple[str, ...]) -> pl.DataFrame:
    """`digests` only keys the cache, so that changed permissions are read again."""
    columns = ("id", "permissions_digest", "target_sdk")
    apps = store.read(
        lambda tx: with_requests(tx.find(APP, "id", ids, columns), tx.neighbours(REQUESTS, ids))
    )
    return granted_access(apps.rename({"id": "app"}))
