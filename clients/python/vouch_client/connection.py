"""One call over HTTP, repeated while that is safe and may help."""

import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from vouch_client.errors import Problem, Unreachable, VouchError

_PASSING = (429, 502, 503, 504)
_FIRST_PAUSE_SECONDS = 0.25


class Connection:
    def __init__(self, url: str, key: str, timeout: float, retries: int, max_wait: float) -> None:
        # Neither message repeats its argument: the two may have been swapped.
        if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
            raise ValueError("url: give one such as http://127.0.0.1:8000, with no login or query.")
        # httpx would quote a malformed header, key and all, in its own error.
        if not re.fullmatch(r"[!-~]+", key.strip()):
            raise ValueError("key: give what `vouch keys create` printed, or a user's token.")
        self.url = url
        self._timeout = timeout
        self._retries = retries
        self._max_wait = max_wait
        self._http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key.strip()}"})

    def close(self) -> None:
        self._http.close()

    def call(
        self,
        method: str,
        path: str,
        *,
        idempotent: bool,
        query: Mapping[str, Any] | None = None,
        body: object = None,
        extra_seconds: float = 0,
    ) -> Any:
        request = self._http.build_request(
            method,
            path,
            params={name: value for name, value in (query or {}).items() if value is not None},
            json=body,
            timeout=httpx.Timeout(self._timeout, read=self._timeout + extra_seconds),
        )
        waited = 0.0
        for attempt in range(self._retries if idempotent else 0):
            try:
                return self._attempt(request)
            except (Problem, Unreachable) as error:
                pause = _pause(error, attempt)
                if pause is None or waited + pause > self._max_wait:
                    raise
            time.sleep(pause)
            waited += pause
        return self._attempt(request)

    def _attempt(self, request: httpx.Request) -> Any:
        try:
            response = self._http.send(request)
        except httpx.RequestError as error:
            # Not chained: httpx's error holds the request, and so the key.
            failure = f"No answer from {self.url}: {type(error).__name__}: {error}"
        else:
            return _read(response)
        raise Unreachable(failure)


def _read(response: httpx.Response) -> Any:
    if not response.is_success:
        raise _problem(response)
    if response.status_code == httpx.codes.NO_CONTENT:
        return None
    try:
        return response.json()
    except ValueError:
        raise VouchError("The answer is not JSON. Is the URL that of a Vouch server?") from None


def _problem(response: httpx.Response) -> Problem:
    # Any other body is a proxy's page, which is long and may echo the request's headers.
    detail = httpx.codes.get_reason_phrase(response.status_code)
    with suppress(ValueError, LookupError, TypeError):
        detail = str(response.json()["detail"])
    headers = response.headers
    retry_after = _seconds(headers.get("Retry-After", ""))
    return Problem(response.status_code, detail, headers.get("X-Request-Id"), retry_after)


def _seconds(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        then = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    return max(0, (then.replace(tzinfo=then.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def _pause(error: Problem | Unreachable, attempt: int) -> float | None:
    """Doubling, and jittered so that callers who failed together do not return together."""
    backoff = _FIRST_PAUSE_SECONDS * 2.0**attempt * random.uniform(0.5, 1)
    if isinstance(error, Unreachable):
        return backoff
    return max(backoff, error.retry_after or 0) if error.status in _PASSING else None
