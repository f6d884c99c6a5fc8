"""The Flask application."""

import logging
import os
import re
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, override

import orjson
from apiflask import APIFlask
from flask import Request, Response, request
from flask.json.provider import JSONProvider
from flask_cors import CORS
from werkzeug.routing import BaseConverter

from graph.files import as_stored
from graph.files.options import MAX_ID_LENGTH
from graph.intake import Intake
from server import console, metrics, openapi
from server.access import Guard
from server.live.follower import Follower
from server.problems import answer_errors
from server.routes import BLUEPRINTS
from workers.logs import REQUEST_ID

MAX_BODY_BYTES = 10 * 2**20
_ENDINGS = (
    *("recommendations", "explanation", "tokens", "export"),
    *("similar", "permissions", "verdict", "category"),
)
_GIVEN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_log = logging.getLogger("vouch.http")


class _Id(BaseConverter):
    """An id may hold a slash, but never swallows the name of the route that follows it."""

    part_isolating = False
    regex = rf"[^\x00-\x1f]{{1,{MAX_ID_LENGTH}}}?" + "".join(f"(?<!/{name})" for name in _ENDINGS)

    def to_python(self, value: str) -> str:
        return as_stored(value)


class _Json(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return orjson.dumps(obj, option=orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return orjson.loads(s)


class _App(APIFlask):
    @override
    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view is a coroutine, and checking each one on every request costs 5% of a list."""
        return func


def create_app(live: Follower) -> APIFlask:
    app = _App(
        __name__,
        title="Vouch",
        version=version("vouch-recommender"),
        docs_path=None,
        static_folder=None,  # type: ignore[arg-type]
    )
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.json = _Json(app)
    app.url_map.converters["id"] = _Id
    app.url_map.merge_slashes = False
    app.extensions |= {"follower": live, "intake": Intake(live.site)}
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    openapi.describe(app)
    answer_errors(app)
    if origins := live.site.settings.cors_origins:
        # Given as patterns, so that nothing in an origin is taken for one.
        exact = [re.compile(rf"{re.escape(origin)}\Z", re.IGNORECASE) for origin in origins]
        exposed = ["Retry-After", "X-Request-Id"]
        CORS(app, origins=exact, always_send=False, expose_headers=exposed, max_age=600)
    app.extensions["guard"] = Guard(app, live)
    _watch(app, app.extensions["guard"])
    console.install(app)
    return app


def _watch(app: APIFlask, guard: Guard) -> None:
    @app.before_request
    def begin() -> None:
        current: Request = request._get_current_object()  # type: ignore[attr-defined]
        environ = current.environ
        environ["vouch.started"] = time.perf_counter()
        given = environ.get("HTTP_X_REQUEST_ID")
        REQUEST_ID.set(given if given and _GIVEN_ID.fullmatch(given) else os.urandom(8).hex())
        guard.admit(current)

    @app.after_request
    def end(response: Response) -> Response:
        current: Request = request._get_current_object()  # type: ignore[attr-defined]
        seconds = time.perf_counter() - current.environ["vouch.started"]
        # The route's pattern, never its URL, which names a person.
        rule, status = current.url_rule, response.status_code
        method, route = (current.method, rule.rule) if rule else ("other", "other")
        metrics.timer(method, route, status).observe(seconds)
        level = logging.DEBUG if method == "GET" and status < 400 else logging.INFO
        if _log.isEnabledFor(level):
            facts = {"method": method, "route": route, "status": status}
            _log.log(level, "request", extra=facts | {"seconds": round(seconds, 5)})
        response.headers.add("X-Request-Id", REQUEST_ID.get())
        response.headers.setdefault("Cache-Control", "no-store")
        return response
