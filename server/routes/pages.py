"""What the routes that answer with a list of apps share."""

import os
from collections.abc import Mapping

import orjson
from flask import Response

from recommender.context import LOCATION
from server.lists import Page, Paging, Situation, recommend
from server.live.follower import Follower
from server.schemas import ListQuery, PageQuery


def paging(query: PageQuery) -> Paging:
    return Paging(query.n, query.offset, query.cursor, query.order)


def situation(query: ListQuery, arguments: Mapping[str, str]) -> Situation:
    context = {
        name.removeprefix("context."): value
        for name, value in arguments.items()
        if name.startswith("context.")
    }
    if query.location:
        context[LOCATION] = query.location
    return Situation(query.category, query.time, context)


def personal_page(
    live: Follower, user: str, query: ListQuery, arguments: Mapping[str, str]
) -> Page:
    return recommend(live, user, paging(query), situation(query, arguments))


def encoded(page: Page) -> bytes:
    return orjson.dumps({"id": os.urandom(12).hex(), **page})


def answer(page: Page) -> Response:
    """A finished response: checking it against its schema would double the cost of a request."""
    return Response(encoded(page), content_type="application/json")
