"""Asking a SearXNG about an app, by its JSON API: https://docs.searxng.org/dev/search_api.html"""

import asyncio
import re
from http import HTTPStatus

import httpx
import polars as pl
from pydantic import BaseModel, ValidationError

from graph.errors import VouchError

_TIMEOUT_SECONDS = 10
_MAX_ANSWER_BYTES = 2 * 2**20
_MAX_QUERY_CHARACTERS = 100
_RESULTS = 5
_MAX_SNIPPET_CHARACTERS = 300
_REFUSALS: dict[int, str] = {
    HTTPStatus.FORBIDDEN: "add json to search.formats in its settings.yml",
    HTTPStatus.TOO_MANY_REQUESTS: "add this machine to pass_ip in its limiter.toml",
}


class SearchFailed(VouchError):
    """This search brought no answer. Another may."""


class SearchRefused(SearchFailed):
    """The service will not answer others either."""


class _Result(BaseModel):
    title: str | None = None
    content: str | None = None


class _Answer(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[object] = []


def query_for(name: pl.Expr) -> pl.Expr:
    """The name's words, or null if it has none.

    Punctuation would be syntax: to SearXNG, `!!` is a redirect, `!` an engine, `:` a language.
    """
    words = name.str.head(_MAX_QUERY_CHARACTERS).str.extract_all(r"\w+(?:['’.&-]\w+)*")
    return pl.when(words.list.len() > 0).then(words.list.join(" ") + " app")


async def snippets(client: httpx.AsyncClient, url: str, query: str) -> str:
    """A line for each of the first results. It is empty if the web knows nothing."""
    try:
        # The client's own timeouts are for each read, so a trickle would never meet them.
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            answer = _Answer.model_validate_json(await _get(client, url, query))
    except TimeoutError:
        raise SearchFailed(f"it gave no answer in {_TIMEOUT_SECONDS} s") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SearchFailed(f"it could not be reached ({type(error).__name__})") from None
    except ValidationError:
        raise SearchFailed("its answer was not SearXNG's JSON") from None
    if answer.unresponsive_engines and not answer.results:
        raise SearchFailed("its engines did not respond")
    return "\n".join(filter(None, map(_line, answer.results[:_RESULTS])))


async def _get(client: httpx.AsyncClient, url: str, query: str) -> bytearray:
    parameters = {"q": query, "format": "json"}
    async with client.stream("GET", f"{url}/search", params=parameters, timeout=None) as response:
        if (status := response.status_code) >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise SearchFailed(f"it answered {status}")
        if status != HTTPStatus.OK:
            remedy = _REFUSALS.get(status, "check VOUCH_SEARCH_URL")
            raise SearchRefused(f"it answered {status}, so {remedy}")
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _MAX_ANSWER_BYTES:
                raise SearchFailed(f"its answer was over {_MAX_ANSWER_BYTES // 2**20} MB")
        return body


def _line(result: _Result) -> str:
    text = ". ".join(filter(None, (result.title, result.content)))
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()[:_MAX_SNIPPET_CHARACTERS]
