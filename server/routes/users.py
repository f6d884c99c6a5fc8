import time
from typing import Any

from apiflask import APIBlueprint
from flask import Response, request

from graph.access import personal_data
from graph.cypher import discard_copy
from graph.erasure import erase
from recommender.context import LOCATION
from server import lists, schemas, tokens
from server.access import CALLER, allow, follower, reachable
from server.routes.pages import answer, paging

blueprint = APIBlueprint("users", __name__, url_prefix="/v1/users/<id:id>")


@blueprint.get("/recommendations")
@allow("admin", "service", "token")
@blueprint.input(schemas.ListQuery, location="query", arg_name="query")
@blueprint.output(schemas.Page)
def recommendations(id: str, query: schemas.ListQuery) -> Response:
    """Apps for a person, best first

    Any `context.KEY=VALUE` adjusts the list too. An unknown user gets the popular apps.
    """
    context = {
        name.removeprefix("context."): value
        for name, value in request.args.items()
        if name.startswith("context.")
    }
    if query.location:
        context[LOCATION] = query.location
    situation = lists.Situation(query.category, query.time, context)
    return answer(lists.recommend(follower(), id, paging(query), situation))


@blueprint.post("/tokens")
@allow("admin", "service")
@blueprint.input(schemas.Lifetime, location="query", arg_name="query")
@blueprint.output(schemas.Token)
def token(id: str, query: schemas.Lifetime) -> dict[str, Any]:
    """A short-lived token for this person's own routes, safe in a browser"""
    expires = int(time.time()) + query.seconds
    text = tokens.issue(follower().site.secret, id, CALLER.get().key_id, expires)
    return {"token": text, "expires": expires}


@blueprint.get("/export")
@allow("admin", "service", "token")
def export(id: str) -> dict[str, Any]:
    """Everything that is stored about a person"""
    return personal_data(reachable().site.store, id)


@blueprint.delete("")
@allow("admin", "service")
@blueprint.output({}, status_code=204)
def erasure(id: str) -> str:
    """Erase a person, for good"""
    live = reachable()
    erase(live.site, id, CALLER.get().actor)
    discard_copy(live.site)
    live.after_write()
    return ""
