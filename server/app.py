"""The Flask application."""

import re
from importlib.metadata import version
from typing import Any

import orjson
from apiflask import APIFlask
from flask import request
from flask.json.provider import JSONProvider
from flask_cors import CORS
from werkzeug.routing import BaseConverter

from graph.files import as_stored
from graph.files.options import MAX_ID_LENGTH
from graph.intake import Intake
from server import console, openapi
from server.access import Guard
from server.live.follower import Follower
from server.problems import answer_errors
from server.routes import BLUEPRINTS
from server.shortcut import Shortcut
from server.watching import ROUTE, watched
from workers.habits.records import ID_LENGTH

MAX_BODY_BYTES = 10 * 2**20
_RULE = f"[0-9a-f]{{{ID_LENGTH}}}"
_ENDINGS = (
    *("recommendations", "explanation", "tokens", "export", "preferences"),
    *("similar", "safer", "permissions", "verdict", "category", "rules", f"rules/{_RULE}"),
    *(
        f"rules/{name}"
        for name in ("confidence", "contacts", "decision", "apps", "ways", "timetable")
    ),
)


class _Id(BaseConverter):
    """An id may hold a slash, but never swallows the name of the route that follows it."""

    part_isolating = False
    regex = rf"[^\x00-\x1f]{{1,{MAX_ID_LENGTH}}}?" + "".join(f"(?<!/{name})" for name in _ENDINGS)

    def to_python(self, value: str) -> str:
        return as_stored(value)


class _Rule(BaseConverter):
    regex = _RULE


class _Json(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return orjson.dumps(obj, option=orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return orjson.loads(s)


def create_app(live: Follower) -> APIFlask:
    app = APIFlask(
        __name__,
        title="Vouch",
        version=version("vouch-recommender"),
        docs_path=None,
        static_folder=None,  # type: ignore[arg-type]
    )
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.json = _Json(app)
    app.url_map.converters |= {"id": _Id, "rule": _Rule}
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
    guard = app.extensions["guard"] = Guard(app, live)

    @app.before_request
    def admit() -> None:
        if request.url_rule:
            request.environ[ROUTE] = request.url_rule.rule
        guard.admit(request)

    console.install(app)
    app.wsgi_app = watched(Shortcut(app, live, guard))  # type: ignore[method-assign, assignment]
    return app
