"""What the routes that answer with a list of apps share."""

import os

import orjson
from flask import Response, request

from recommender.context import LOCATION
from server.lists import Page, Paging, Situation
from server.schemas import ListQuery, PageQuery


def paging(query: PageQuery) -> Paging:
    return Paging(query.n, query.offset, query.cursor, query.order)


def situation(query: ListQuery) -> Situation:
    context = {
        name.removeprefix("context."): value
        for name, value in request.args.items()
        if name.startswith("context.")
    }
    if query.location:
        context[LOCATION] = query.location
    return Situation(query.category, query.time, context)


def answer(page: Page) -> Response:
    """A finished response: checking it against its schema would double the cost of a request."""
    body = orjson.dumps({"id": os.urandom(12).hex(), **page})
    return Response(body, content_type="application/json")
