from typing import Any

from apiflask import APIBlueprint
from flask import Response, request

from graph.app_lists import app_list, app_lists, delete_app_list, save_app_list
from server import lists, schemas
from server.access import KEYS, allow, caller, follower, reachable
from server.limits import app_ids
from server.routes.pages import answer, paging, situation

blueprint = APIBlueprint("lists", __name__, url_prefix="/v1")


@blueprint.get("/recommendations")
@allow(*KEYS, "token")
@blueprint.input(schemas.LikeQuery, location="query", arg_name="query")
@blueprint.output(schemas.Page)
def like(query: schemas.LikeQuery) -> Response:
    """Apps for somebody unknown, from a few that they have

    Apps that Vouch does not know are passed over. With none left, the list is of popular apps.
    """
    live, reader = follower(), caller().user
    seeds = app_ids(live.stage, request.args.getlist("like"))
    if reader is not None:
        seeds = [id for id in seeds if live.stage.catalogue.is_public(id)]
    asked = situation(query, request.args)
    return answer(lists.anonymous(live, paging(query), asked, like=seeds, reader=reader))


@blueprint.get("/trending")
@allow(*KEYS, "token")
@blueprint.input(schemas.ListQuery, location="query", arg_name="query")
@blueprint.output(schemas.Page)
def trending(query: schemas.ListQuery) -> Response:
    """Apps that people have lately taken up faster than before

    Overall, or in a `category`, or at a `location`. Popular apps follow them.
    """
    asked, reader = situation(query, request.args), caller().user
    return answer(lists.anonymous(follower(), paging(query), asked, trending=True, reader=reader))


@blueprint.get("/lists")
@allow("admin", "service")
@blueprint.output(schemas.AppLists)
def named() -> dict[str, Any]:
    """The lists that `allow_list` and `deny_list` may name"""
    stored = reachable().site.store.read(app_lists)
    return {"items": [{"name": name, "size": len(apps)} for name, apps in stored.items()]}


@blueprint.get("/lists/<id:id>")
@allow("admin", "service")
@blueprint.output(schemas.AppList)
def read(id: str) -> dict[str, Any]:
    """One list's apps"""
    return {"apps": app_list(reachable().site.store, id)}


@blueprint.put("/lists/<id:id>")
@allow("admin")
@blueprint.input(schemas.AppList, arg_name="body")
@blueprint.output(schemas.AppList)
def save(id: str, body: schemas.AppList) -> dict[str, Any]:
    """Store or replace a list, at once"""
    live = reachable()
    apps = save_app_list(live.site.store, id, body.apps, caller().actor)
    live.after_write()
    return {"apps": apps}


@blueprint.delete("/lists/<id:id>")
@allow("admin")
@blueprint.output({}, status_code=204)
def delete(id: str) -> str:
    """Delete a list"""
    live = reachable()
    delete_app_list(live.site.store, id, caller().actor)
    live.after_write()
    return ""
