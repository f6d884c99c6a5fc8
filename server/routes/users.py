import time
from typing import Any

from apiflask import APIBlueprint
from flask import Response, request

from graph.access import personal_data
from graph.cypher import discard_copy
from graph.erasure import erase
from graph.errors import InvalidInput
from graph.files import as_stored
from graph.neighbourhood import profile
from graph.preferences import Preferences, preferences, set_preferences
from server import schemas, tokens
from server.access import allow, caller, follower, reachable
from server.limits import kinds_of_access
from server.reports.people import find_people, why_not
from server.routes.pages import answer, paging, personal_page, situation

blueprint = APIBlueprint("users", __name__, url_prefix="/v1/users")


@blueprint.get("/<id:id>/recommendations")
@allow("admin", "service", "token")
@blueprint.input(schemas.ListQuery, location="query", arg_name="query")
@blueprint.output(schemas.Page)
def recommendations(id: str, query: schemas.ListQuery) -> Response:
    """Apps for a person, best first

    Any `context.KEY=VALUE` adjusts the list too. An unknown user gets the popular apps.
    """
    return answer(personal_page(follower(), id, query, request.args))


@blueprint.get("/<id:id>/explanation")
@allow("admin", "service")
@blueprint.input(schemas.WhyNotQuery, location="query", arg_name="query")
@blueprint.output(schemas.WhyNot)
def explanation(id: str, query: schemas.WhyNotQuery) -> dict[str, Any]:
    """Why an app is, or is not, in a person's list"""
    asked = situation(query, request.args)
    return why_not(reachable(), id, as_stored(query.app), paging(query), asked)


@blueprint.get("")
@allow("admin", "service")
@blueprint.input(schemas.Search, location="query", arg_name="query")
@blueprint.output(schemas.People)
def people(query: schemas.Search) -> dict[str, Any]:
    """People's ids"""
    ids = find_people(reachable().site.store, query.search)
    return {"items": ids.slice(query.offset, query.n).to_list(), "total": len(ids)}


@blueprint.get("/<id:id>")
@allow("admin", "service")
def person(id: str) -> dict[str, Any]:
    """A person's affinities, and their most used apps, contacts and places"""
    return profile(reachable().site.store, id)


@blueprint.get("/<id:id>/preferences")
@allow("admin", "service", "token")
@blueprint.output(schemas.Preferences)
def wishes(id: str) -> dict[str, Any]:
    """How cautious a person is, and the kinds of access that they rule out"""
    found = reachable().site.store.read(lambda tx: preferences(tx, [id]))
    return _spelled(found.get(id, Preferences()))


@blueprint.put("/<id:id>/preferences")
@allow("admin", "service", "token")
@blueprint.input(schemas.Preferences, arg_name="body")
@blueprint.output(schemas.Preferences)
def set_wishes(id: str, body: schemas.Preferences) -> dict[str, Any]:
    """Change them, at once

    A field that is left out stays as it is.
    """
    live = reachable()
    ruled_out = None if body.rule_out is None else kinds_of_access(body.rule_out)
    now = set_preferences(live.site, id, body.caution, ruled_out)
    live.after_write()
    return _spelled(now)


@blueprint.post("/<id:id>/tokens")
@allow("admin", "service")
@blueprint.input(schemas.Lifetime, location="query", arg_name="query")
@blueprint.output(schemas.Token)
def token(id: str, query: schemas.Lifetime) -> dict[str, Any]:
    """A short-lived token for this person's own routes, safe in a browser"""
    if "seconds" in request.get_data(as_text=True):
        raise InvalidInput("seconds: give it in the URL, as ?seconds=60.")
    expires = int(time.time()) + query.seconds
    text = tokens.issue(follower().site.secret, id, caller().key_id, expires)
    return {"token": text, "expires": expires}


@blueprint.get("/<id:id>/export")
@allow("admin", "service", "token")
def export(id: str) -> dict[str, Any]:
    """Everything that is stored about a person"""
    return personal_data(reachable().site.store, id)


@blueprint.delete("/<id:id>")
@allow("admin", "service")
@blueprint.output({}, status_code=204)
def erasure(id: str) -> str:
    """Erase a person, for good"""
    live = reachable()
    erase(live.site, id, caller().actor)
    discard_copy(live.site)
    live.after_write()
    return ""


def _spelled(wishes: Preferences) -> dict[str, Any]:
    return {"caution": wishes.caution, "rule_out": list(wishes.ruled_out)}
