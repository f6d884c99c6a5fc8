"""A console session: a signed cookie that names a key, and a token against forged requests.

The API never reads the cookie, and the session ends when its key is revoked.
"""

import hmac
import secrets
from datetime import timedelta
from typing import override

from flask import Flask, Request, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from itsdangerous import URLSafeTimedSerializer

from graph.errors import Forbidden, Unavailable
from server.live.follower import Follower

LIFETIME = timedelta(hours=12)


class Sessions(SecureCookieSessionInterface):
    @override
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if "HTTP_COOKIE" not in request.environ:  # as on every call to the API
            return self.session_class()
        app.permanent_session_lifetime = LIFETIME
        return super().open_session(app, request) or self.session_class()

    @override
    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer | None:
        live: Follower = app.extensions["follower"]
        try:
            _ = live.stage  # without one, the secret may not have been read
        except Unavailable:
            return None
        key = live.site.secret.digest("session", "")
        return URLSafeTimedSerializer(key, serializer=self.serializer)

    @override
    def get_cookie_name(self, app: Flask) -> str:
        # Browsers share cookies between the ports of one host.
        return f"vouch{request.environ.get('SERVER_PORT', '')}"

    @override
    def get_cookie_samesite(self, app: Flask) -> str:
        return "Lax"

    @override
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"


def begin_session(key_id: str) -> None:
    session.clear()
    session["key"] = key_id


def csrf_token() -> str:
    return str(session.setdefault("csrf", secrets.token_urlsafe(16)))


def check_csrf() -> None:
    if request.method == "POST":
        # The header is looked at first, so that an upload's body is left unread.
        given = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
        if "csrf" not in session or not hmac.compare_digest(
            given.encode(), session["csrf"].encode()
        ):
            raise Forbidden("This form is out of date. Go back, reload the page and try again.")
