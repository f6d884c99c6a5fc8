"""Finding people, and saying why one of them is or is not offered an app."""

from functools import lru_cache
from typing import Any

import polars as pl

from graph.errors import NotFound
from graph.holdings import holdings
from graph.schema import USER
from graph.stores.base import Row, Store
from server import lists
from server.limits import narrowed
from server.live.catalogue import Catalogue
from server.live.follower import Follower
from server.reports.search import containing

WITHHELD = {
    "malicious": "It is blocked as malicious.",
    "high_risk": "Its permissions are far beyond its purpose, and nobody has allowed it.",
    "unscored": "Its permissions are new or have changed, and the next training will score them.",
    "not_offered": "The catalogue does not offer it.",
}


def find_people(store: Store, search: str) -> pl.Series:
    version = store.read(lambda tx: (tx.count(USER), tx.head()["erased_at"]))
    return containing(_everyone(store, version), ("id",), search)["id"]


@lru_cache(maxsize=1)
def _everyone(store: Store, version: tuple[int, int]) -> pl.DataFrame:
    return store.scan(USER, ["id"]).sort("id")


def why_not(
    live: Follower, user: str, wanted: str, paging: lists.Paging, situation: lists.Situation
) -> dict[str, Any]:
    """`wanted` is an app's id or name. An app that is ranked comes with its `item`."""
    app = _named(live.stage.catalogue, wanted)
    pair = pl.DataFrame({"source": [user], "target": [app["id"]]})
    held = live.site.store.read(lambda tx: holdings(tx, pair))["dismissed"]
    rank, item = None, None
    if app["withheld"]:
        answer, detail = "withheld", WITHHELD[app["withheld"]]
    elif len(held):
        answer, detail = "owned", "They have it already."
        if held[0]:
            answer, detail = "dismissed", "They dismissed it."
    elif found := lists.locate(live, user, app["id"], paging.order, situation):
        rank, item = found
        answer, detail = "listed", f"It is number {rank:,} in their list."
        if rank > paging.offset + paging.n:
            answer, detail = "outranked", f"{rank - 1:,} apps come before it."
    elif _is_barred(live, user, app["id"], situation):
        answer, detail = "filtered", "Their caution, or an allow or deny list, rules it out."
    elif situation.category and app["category"] != situation.category:
        answer, detail = "filtered", f"It is not in the category {situation.category}."
    else:
        answer, detail = "new", "It is newer than the model. The next training will rank it."
    facts = {"app": app["id"], "name": app["name"] or app["id"], "rank": rank, "item": item}
    return facts | {"answer": answer, "detail": detail}


def _is_barred(live: Follower, user: str, app: str, situation: lists.Situation) -> bool:
    stage = live.stage
    at = stage.catalogue.positions([app])
    return not narrowed(stage, situation.limits, user).allowed[at].all()


def _named(catalogue: Catalogue, wanted: str) -> Row:
    if app := catalogue.find(wanted):
        return app
    name = pl.col("name").str.to_lowercase()
    matches = catalogue.apps.filter(name == wanted.lower())
    if matches.is_empty():
        matches = catalogue.apps.filter(name.str.contains(wanted.lower(), literal=True))
    if matches.height == 1:
        return matches.row(0, named=True)
    if matches.is_empty():
        raise NotFound("No app has that id or name.")
    some = ", ".join(f"{name} ({id})" for name, id in matches.head(5).select("name", "id").rows())
    raise NotFound(f"{matches.height:,} apps fit, such as {some}. Give the id of one.")
