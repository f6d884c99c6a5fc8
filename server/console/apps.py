from contextlib import suppress

from flask import request

from graph.errors import Unavailable
from server.access import KEYS, allow, follower, reachable
from server.console.pages import asked, paged, render, section
from server.lists import Paging, similar
from server.reports.apps import category_names, described
from server.reports.overview import LEVELS
from server.reports.people import WITHHELD
from server.reports.permissions import permission_report
from server.reports.review import selection
from server.reports.safer import safer_than

blueprint = section("apps")


@blueprint.get("/apps")
@allow(*KEYS)
def index() -> str:
    level = request.args.get("level")
    apps = selection(follower(), level if level in LEVELS else None, asked("search"))
    return render("apps.html", pager=paged(apps), levels=LEVELS)


@blueprint.get("/app")
@allow(*KEYS)
def app() -> str:
    live = reachable()
    facts, alike, safer = described(live, asked("id")), [], None
    with suppress(Unavailable):  # there is no model yet
        alike = similar(live, facts["id"], Paging(6))["items"]
        safer = safer_than(live, facts["id"], 5)
    return render(
        "app.html",
        app=facts,
        withheld=WITHHELD.get(facts["withheld"]),
        report=permission_report(live, facts["id"]),
        similar=alike,
        safer=safer,
        categories=category_names(live.stage.catalogue.apps),
    )
