"""What every request gets, whichever way it is answered: an id, a timing and a line in the log."""

import logging
import os
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from server import metrics
from workers.logs import REQUEST_ID

# Where the route's pattern is left. Its URL names a person, and is never recorded.
ROUTE = "vouch.route"
_GIVEN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_log = logging.getLogger("vouch.http")


def watched(application: WSGIApplication) -> WSGIApplication:
    def watch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started, given = time.perf_counter(), environ.get("HTTP_X_REQUEST_ID")
        REQUEST_ID.set(id := given if given and _GIVEN_ID.fullmatch(given) else os.urandom(8).hex())

        def respond(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            _record(environ, int(status[:3]), time.perf_counter() - started)
            if not any(name == "Cache-Control" for name, _ in headers):
                headers.append(("Cache-Control", "no-store"))
            return start_response(status, [*headers, ("X-Request-Id", id)], *error)

        return application(environ, respond)

    return watch


def _record(environ: WSGIEnvironment, status: int, seconds: float) -> None:
    route = environ.get(ROUTE)
    method, route = (environ["REQUEST_METHOD"], route) if route else ("other", "other")
    metrics.timer(method, route, status).observe(seconds)
    level = logging.WARNING if status >= 500 else logging.INFO
    if method == "GET" and status < 400:
        level = logging.DEBUG
    if _log.isEnabledFor(level):
        facts = {"method": method, "route": route, "status": status}
        _log.log(level, "request", extra=facts | {"seconds": round(seconds, 5)})
