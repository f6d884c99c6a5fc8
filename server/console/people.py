from functools import lru_cache
from typing import Any

import polars as pl
from flask import request

from graph.errors import NotFound, Unavailable
from graph.neighbourhood import profile
from graph.schema import LOCATION
from graph.stores import Store
from recommender.context import LOCATION as PLACE
from server.access import allow, reachable
from server.console.pages import asked, paged, render, section
from server.lists import Paging, Situation, recommend
from server.live.follower import Follower
from server.reports.people import find_people, why_not
from server.reports.quality import segment_of

blueprint = section("people")

_MAX_PLACES = 500
# Any Wednesday and Saturday will do: a time counts only as a part of the day and the week.
_TIMES = {
    f"{date}T{hour}:00": f"{days} {part}"
    for days, date in (("Weekday", "2026-03-04"), ("Weekend", "2026-03-07"))
    for part, hour in (("morning", "08"), ("afternoon", 14), ("evening", 19), ("night", 23))
}
_SOURCES = {
    "personal": "From their own apps, with their contacts and places.",
    "contacts": "They have no apps yet, so this list rests mostly on their circle of contacts.",
    "places": "They have no apps yet, so this list rests mostly on places.",
    "popular": "Nothing personal is known, so these are the popular apps.",
}


@blueprint.get("/people")
@allow("admin", "service")
def index() -> str:
    ids = find_people(reachable().site.store, asked("search"))
    return render("people.html", pager=paged(ids.to_frame()))


@blueprint.get("/person")
@allow("admin", "service")
def person() -> str:
    live = reachable()
    store, user = live.site.store, asked("id")
    facts = profile(store, user)
    paging = Paging(order="safest" if request.args.get("order") == "safest" else "balanced")
    place = asked("location")
    situation = Situation(None, asked("time"), {PLACE: place} if place else {})
    try:
        results = _results(live, user, paging, situation)
    except Unavailable as error:
        results = {"fault": str(error)}
    return render(
        "person.html",
        person=facts,
        wishes=live.stage.preferences.get(user),
        segment=segment_of(store, user),
        places=_places(store, store.read(lambda tx: tx.count(LOCATION))),
        times=_TIMES,
        chart=_affinity(facts["affinity"]),
        drawing=_drawing(facts),
        **results,
    )


def _results(live: Follower, user: str, paging: Paging, situation: Situation) -> dict[str, Any]:
    page = recommend(live, user, paging, situation)
    plain = recommend(live, user, Paging(), Situation())["items"]
    usual = {item["app"]: rank for rank, item in enumerate(plain, 1)}
    results = {"items": page["items"], "source": _SOURCES[page["source"]], "usual": usual}
    if wanted := asked("app"):
        try:
            results["why"] = why_not(live, user, wanted, paging, situation)
        except NotFound as error:
            results["why_fault"] = str(error)
    return results


@lru_cache(maxsize=1)
def _places(store: Store, count: int) -> list[tuple[str, str]]:
    places = store.scan(LOCATION, ("id", "name")).select("id", pl.coalesce("name", "id"))
    return places.sort("name", "id").head(_MAX_PLACES).rows()


def _affinity(likes: list[dict[str, Any]]) -> dict[str, Any]:
    parts = {"own": "Own use", "contacts": "Contacts", "places": "Places"}
    return {
        "kind": "stacks",
        "labels": [like["category"] for like in likes],
        "series": [
            {"label": label, "colour": part, "data": [like[part] for like in likes]}
            for part, label in parts.items()
        ],
    }


def _drawing(facts: dict[str, Any]) -> dict[str, Any]:
    nodes, edges = [{"id": "me", "kind": "User", "label": facts["id"], "centre": True}], []
    for ties, kind in (("apps", "App"), ("contacts", "Contact"), ("places", "Location")):
        for tie in facts[ties]["items"]:
            id = str(len(nodes))
            nodes.append({"id": id, "kind": kind, "label": tie["name"] or tie["id"] or "a contact"})
            edges.append({"source": "me", "target": id, "label": ""})
    return {"nodes": nodes, "edges": edges}
