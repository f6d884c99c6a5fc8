"""Who is calling, whether they may, and how often. A route that names no roles admits nobody."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from apiflask import HTTPError
from flask import Flask, Request, current_app, request, session
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from graph.errors import Forbidden, Unavailable
from graph.keys import digest
from server import tokens
from server.live.follower import Follower

FAILED_LOGINS_A_MINUTE = 60
ANYONE = "anyone"
CALLER = "vouch.caller"  # in the WSGI environment
KEYS = ("admin", "service", "researcher")


class Caller(NamedTuple):
    role: str  # a key's role, or "token"
    key_id: str
    user: str | None = None

    @property
    def actor(self) -> str:
        return f"key {self.key_id}"


def caller() -> Caller:
    found: Caller = request.environ[CALLER]
    return found


def allow[View: Callable[..., Any]](*roles: str) -> Callable[[View], View]:
    """A token is further held to the user whom the route names."""

    def mark(view: View) -> View:
        view.__dict__["roles"] = roles
        return view

    return mark


def roles_of(app: Flask, endpoint: str) -> tuple[str, ...]:
    return getattr(app.view_functions[endpoint], "roles", ())


def follower() -> Follower:
    live: Follower = current_app.extensions["follower"]
    return live


def guard() -> Guard:
    found: Guard = current_app.extensions["guard"]
    return found


def reachable() -> Follower:
    """For a route that needs the graph: refusing at once leaves the threads free for reads."""
    live = follower()
    if not live.reachable:
        raise Unavailable(live.fault or "The store does not answer.")
    return live


class Guard:
    def __init__(self, app: Flask, live: Follower) -> None:
        self._app = app
        self._live = live
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        settings = live.site.settings
        self._rates = {
            "token": settings.token_rate,
            "researcher": settings.researcher_rate,
            "service": settings.service_rate,
        }

    def admit(self, request: Request) -> None:
        if request.endpoint is None or request.method == "OPTIONS":
            return
        roles = roles_of(self._app, request.endpoint)
        if ANYONE in roles:
            return
        in_console = request.endpoint.startswith("console.")
        caller = self._from_session() if in_console else self._from_header(request)
        request.environ[CALLER] = caller
        if rate := self._rates.get(caller.role):
            self._count(rate, "requests", caller.role, caller.user or caller.key_id)
        if caller.role not in roles:
            raise Forbidden(f"This route is for: {', '.join(roles)}. You are: {caller.role}.")
        names_a_user = caller.role == "token" and request.blueprint in ("users", "rules")
        if names_a_user and (request.view_args or {}).get("id") != caller.user:
            raise Forbidden("This token is for another user.")

    def recognise(self, credential: str, request: Request) -> Caller | None:
        if credential and (caller := self._look_up(credential)):
            return caller
        self.note_failure(request)
        if credential and self._live.reachable:
            self._live.after_write()  # the key may be a moment old
            return self._look_up(credential)
        return None

    def note_failure(self, request: Request) -> None:
        """Good keys are never slowed by others' failures, which may come through the same proxy."""
        self._count(FAILED_LOGINS_A_MINUTE, "failed logins", "address", str(request.remote_addr))

    def _from_header(self, request: Request) -> Caller:
        scheme, _, credential = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        credential = credential.strip() if scheme.lower() == "bearer" else ""
        if caller := self.recognise(credential, request):
            return caller
        message = (
            "The key or token is wrong, revoked or expired."
            if credential
            else "Send `Authorization: Bearer KEY`. `vouch keys create` makes a key."
        )
        raise HTTPError(401, message, headers={"WWW-Authenticate": "Bearer"})

    def _from_session(self) -> Caller:
        if (
            "key" in session
            and session["key"] not in self._live.stage.roles
            and self._live.reachable
        ):
            self._live.after_write()  # another process may have let in a key that is a moment old
        if role := self._live.stage.roles.get(session.get("key", "")):
            return Caller(role, session["key"])
        raise HTTPError(401, "Log in at /login.")

    def _look_up(self, credential: str) -> Caller | None:
        stage = self._live.stage
        if not credential.startswith(tokens.PREFIX):
            key = stage.keys.get(digest(credential))
            return Caller(key.role, key.id) if key else None
        claims = tokens.verify(self._live.site.secret, credential)
        if claims and claims[1] in stage.roles:
            return Caller("token", claims[1], claims[0])
        return None

    def _count(self, rate: int, what: str, *who: str) -> None:
        limit = RateLimitItemPerMinute(rate)
        if not self._limiter.hit(limit, *who):
            wait = self._limiter.get_window_stats(limit, *who).reset_time - time.time()
            headers = {"Retry-After": str(max(1, math.ceil(wait)))}
            raise HTTPError(429, f"The limit is {rate:,} {what} a minute.", headers=headers)
