from typing import Any

from apiflask import APIBlueprint
from flask import Response, request

from graph.corrections import given, set_labels
from graph.errors import NotFound
from graph.verdicts import set_verdict
from server import lists, schemas
from server.access import KEYS, allow, caller, follower, reachable
from server.reports.apps import described, summary
from server.reports.permissions import permission_report
from server.reports.review import recent_updates, selection
from server.reports.safer import safer_than
from server.routes.pages import answer, limits, paging

blueprint = APIBlueprint("apps", __name__, url_prefix="/v1/apps")


@blueprint.before_request
def hide_unoffered() -> None:
    if request.view_args and request.method != "OPTIONS" and caller().role == "token":
        catalogue = follower().stage.catalogue
        if not catalogue.is_public(request.view_args["id"]):
            raise NotFound("There is no such app.")


@blueprint.get("")
@allow(*KEYS)
@blueprint.input(schemas.AppsQuery, location="query", arg_name="query")
@blueprint.output(schemas.Apps)
def report(query: schemas.AppsQuery) -> dict[str, Any]:
    """Every app's category and risk, including those that are withheld"""
    live = reachable() if query.only == "lapsed" else follower()
    apps = selection(live, query.only, query.search)
    page, told = apps.slice(query.offset, query.n), {}
    if query.only in ("withheld", "lapsed") and live.reachable:
        told = recent_updates(live.site.store, page["id"].to_list())
    items = [summary(app) | {"update": told.get(app["id"])} for app in page.to_dicts()]
    return {"items": items, "total": apps.height}


@blueprint.get("/<id:id>")
@allow(*KEYS, "token")
@blueprint.output(schemas.App)
def app(id: str) -> dict[str, Any]:
    """An app, with its risk and whether it is withheld"""
    return described(follower(), id)


@blueprint.get("/<id:id>/similar")
@allow(*KEYS, "token")
@blueprint.input(schemas.PageQuery, location="query", arg_name="query")
@blueprint.output(schemas.Page)
def similar(id: str, query: schemas.PageQuery) -> Response:
    """Apps like this one"""
    narrowing = limits(query, request.args)
    return answer(lists.similar(follower(), id, paging(query), narrowing, caller().user))


@blueprint.get("/<id:id>/safer")
@allow(*KEYS, "token")
@blueprint.input(schemas.Few, location="query", arg_name="query")
@blueprint.output(schemas.Alternatives)
def safer(id: str, query: schemas.Few) -> dict[str, Any]:
    """Apps of the same purpose whose risk is clearly lower. There may be none"""
    return {"items": safer_than(reachable(), id, query.n, caller().user)}


@blueprint.get("/<id:id>/permissions")
@allow(*KEYS, "token")
@blueprint.output(schemas.PermissionReport)
def permissions(id: str) -> dict[str, Any]:
    """What an app can do, beside the others of its category"""
    return permission_report(reachable(), id)


@blueprint.put("/<id:id>/verdict")
@allow("admin")
@blueprint.input(schemas.Judgement, arg_name="body")
@blueprint.output(schemas.App)
def verdict(id: str, body: schemas.Judgement) -> dict[str, Any]:
    """Block an app, or clear a high-risk one, at once"""
    live = reachable()
    set_verdict(live.site.store, id, body.verdict, caller().actor)
    live.after_write()
    return described(live, id)


@blueprint.put("/<id:id>/category")
@allow("admin")
@blueprint.input(schemas.Correction, arg_name="body")
@blueprint.output(schemas.App)
def category(id: str, body: schemas.Correction) -> dict[str, Any]:
    """Correct an app's category"""
    live = reachable()
    labels = given(body.category) if body.category else []
    set_labels(live.site.store, id, labels, caller().actor)
    live.after_write()
    return described(live, id)
