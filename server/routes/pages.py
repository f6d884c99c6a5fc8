"""What the routes that answer with a list of apps share."""

import os

import orjson
from flask import Response

from server.lists import Page, Paging
from server.schemas import PageQuery


def paging(query: PageQuery) -> Paging:
    return Paging(query.n, query.offset, query.cursor, query.order)


def answer(page: Page) -> Response:
    """A finished response: checking it against its schema would double the cost of a request."""
    body = orjson.dumps({"id": os.urandom(12).hex(), **page})
    return Response(body, content_type="application/json")
