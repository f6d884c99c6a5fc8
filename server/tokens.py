"""Short-lived tokens for one user. They are signed, not stored, and die with their key."""

import base64
import hmac
import time

import orjson

from graph.secret import Secret

PREFIX = "vouchtoken_"


def issue(secret: Secret, user: str, key_id: str, expires: int) -> str:
    claims = base64.urlsafe_b64encode(orjson.dumps([user, key_id, expires])).rstrip(b"=").decode()
    return f"{PREFIX}{claims}.{secret.digest('token', claims)}"


def verify(secret: Secret, token: str) -> tuple[str, str] | None:
    """The user and the issuing key's id, if the token is genuine and has not expired."""
    claims, _, signature = token.removeprefix(PREFIX).partition(".")
    if not hmac.compare_digest(signature.encode(), secret.digest("token", claims).encode()):
        return None
    user, key_id, expires = orjson.loads(base64.urlsafe_b64decode(claims + "=="))
    return (user, key_id) if time.time() < expires else None
