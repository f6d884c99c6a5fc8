from contextlib import suppress
from typing import Any

import polars as pl
from apiflask import APIBlueprint
from flask import Response

from graph.errors import NotFound, Unavailable
from graph.safety import standings
from graph.verdicts import set_verdict
from server import lists, reports, schemas
from server.access import CALLER, KEYS, allow, follower, reachable
from server.routes.pages import answer, paging

blueprint = APIBlueprint("apps", __name__, url_prefix="/v1/apps")


@blueprint.get("")
@allow("admin", "researcher")
@blueprint.input(schemas.Window, location="query", arg_name="query")
@blueprint.output(schemas.Apps)
def report(query: schemas.Window) -> dict[str, Any]:
    """Every app's category and risk, by id, including those that are withheld"""
    live = reachable()
    apps = live.stage.catalogue.apps
    ids = apps["id"].slice(query.offset, query.n).to_list()
    page: pl.DataFrame = live.site.store.read(
        lambda tx: standings(tx, ids, has_catalogue=apps["listed"].any())
    )
    return {"items": [reports.summary(app) for app in page.to_dicts()], "total": apps.height}


@blueprint.get("/<id:id>")
@allow(*KEYS, "token")
@blueprint.output(schemas.App)
def app(id: str) -> dict[str, Any]:
    """An app, with its risk and whether it is withheld"""
    return _described(id)


@blueprint.get("/<id:id>/similar")
@allow(*KEYS, "token")
@blueprint.input(schemas.PageQuery, location="query", arg_name="query")
@blueprint.output(schemas.Page)
def similar(id: str, query: schemas.PageQuery) -> Response:
    """Apps like this one"""
    return answer(lists.similar(follower(), id, paging(query)))


@blueprint.put("/<id:id>/verdict")
@allow("admin")
@blueprint.input(schemas.Judgement, arg_name="body")
@blueprint.output(schemas.App)
def verdict(id: str, body: schemas.Judgement) -> dict[str, Any]:
    """Block an app, or clear a high-risk one, at once"""
    live = reachable()
    set_verdict(live.site.store, id, body.verdict, CALLER.get().actor)
    live.after_write()
    return _described(id)


def _described(id: str) -> dict[str, Any]:
    live = follower()
    catalogue = live.stage.catalogue
    details = {}
    if live.reachable:
        with suppress(Unavailable):
            details = reports.details(live.site.store, id)
            if catalogue.find(id) is None:  # first met in an event, since the catalogue was read
                catalogue.refresh([id])
    if (record := catalogue.find(id)) is None:
        raise NotFound("There is no such app.")
    return reports.summary(record) | details
