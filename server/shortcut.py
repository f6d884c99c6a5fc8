"""A person's list, without Flask's contexts and hooks, which cost more than making the list.

The route, the schema, the guard and the error handlers are the application's own. Requests from
another origin, and those that fit no route or schema, go the usual way.
"""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from server.access import Guard
from server.live.follower import Follower
from server.routes.pages import encoded, personal_page
from server.schemas import ListQuery
from server.watching import ROUTE

_ENDPOINT = "users.recommendations"


class Shortcut:
    def __init__(self, app: Flask, live: Follower, guard: Guard) -> None:
        self._app = app
        self._usual: WSGIApplication = app.wsgi_app
        self._urls = app.url_map.bind("")
        self._live = live
        self._guard = guard

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not (found := self._match(environ)):
            return self._usual(environ, start_response)
        request, user, query = found
        try:
            self._guard.admit(request)
            body = encoded(personal_page(self._live, user, query, request.args))
        except Exception as error:
            with self._app.request_context(environ):
                refusal = self._app.make_response(self._app.handle_user_exception(error))
            return refusal(environ, start_response)
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        start_response("200 OK", headers)
        return [body]

    def _match(self, environ: WSGIEnvironment) -> tuple[Request, str, ListQuery] | None:
        if (
            environ["REQUEST_METHOD"] != "GET"
            or not environ["PATH_INFO"].endswith("/recommendations")
            or "HTTP_ORIGIN" in environ
        ):
            return None
        request = Request(environ, populate_request=False)
        try:
            rule, parts = self._urls.match(request.path, "GET", return_rule=True)
            query = ListQuery.model_validate(request.args.to_dict())
        except HTTPException, ValidationError:
            return None
        if rule.endpoint != _ENDPOINT:
            return None
        request.url_rule, request.view_args, environ[ROUTE] = rule, dict(parts), rule.rule
        return request, parts["id"], query
