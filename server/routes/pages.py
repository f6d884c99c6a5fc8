"""What the routes that answer with a list of apps share."""

import os
from dataclasses import fields

import orjson
from flask import Response
from werkzeug.datastructures import MultiDict

from graph.errors import InvalidInput
from recommender.context import LOCATION
from server.limits import NO_LIMITS, Limits
from server.lists import Page, Paging, Situation, recommend
from server.live.follower import Follower
from server.schemas import ListQuery, PageQuery

type Arguments = MultiDict[str, str]

_LIMITS = {field.name for field in fields(Limits)}
_HYPHENATED = {name.replace("_", "-") for name in _LIMITS} - _LIMITS


def paging(query: PageQuery) -> Paging:
    return Paging(query.n, query.offset, query.cursor, query.order)


def situation(query: ListQuery, arguments: Arguments) -> Situation:
    context = {
        name.removeprefix("context."): value
        for name, value in arguments.items()
        if name.startswith("context.")
    }
    if query.location:
        context[LOCATION] = query.location
    return Situation(query.category, query.time, context, query.diversity, limits(query, arguments))


def limits(query: PageQuery, arguments: Arguments) -> Limits:
    """All but `caution` may be repeated. An empty `allow` allows nothing."""
    for name in _HYPHENATED.intersection(arguments):  # other unknown names are ignored
        raise InvalidInput(f"{name}: spell it {name.replace('-', '_')}.")
    if _LIMITS.isdisjoint(arguments):
        return NO_LIMITS
    return Limits(
        tuple(arguments.getlist("allow")) if "allow" in arguments else None,
        tuple(arguments.getlist("deny")),
        tuple(arguments.getlist("allow_list")),
        tuple(arguments.getlist("deny_list")),
        query.caution,
        tuple(arguments.getlist("rule_out")),
    )


def personal_page(live: Follower, user: str, query: ListQuery, arguments: Arguments) -> Page:
    return recommend(live, user, paging(query), situation(query, arguments))


def encoded(page: Page) -> bytes:
    return orjson.dumps({"id": os.urandom(12).hex(), **page})


def answer(page: Page) -> Response:
    """A finished response: checking it against its schema would double the cost of a request."""
    return Response(encoded(page), content_type="application/json")
