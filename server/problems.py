"""Every error, in the one shape of RFC 9457."""

import logging
import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from json import JSONDecodeError
from typing import Any

import orjson
from apiflask import APIFlask, HTTPError
from flask import Response, request
from werkzeug.datastructures import Headers
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from graph.errors import Forbidden, InvalidInput, NotFound, Unavailable

MEDIA_TYPE = "application/problem+json"
_log = logging.getLogger("vouch.http")


def problem(
    status: int, detail: str, headers: Mapping[str, str] | Headers | None = None
) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    text = detail.encode(errors="replace").decode()
    return Response(orjson.dumps(body | {"detail": text}), status, headers, MEDIA_TYPE)


def answer_errors(app: APIFlask) -> None:
    app.register_error_handler(InvalidInput, lambda error: problem(422, str(error)))
    app.register_error_handler(Forbidden, lambda error: problem(403, str(error)))
    app.register_error_handler(NotFound, lambda error: problem(404, str(error)))
    app.register_error_handler(Unavailable, _unavailable)
    app.register_error_handler(OSError, _disk_fault)
    app.register_error_handler(HTTPError, _refused)
    app.register_error_handler(HTTPException, _malformed)
    app.register_error_handler(Exception, _crashed)


def _unavailable(error: Exception) -> Response:
    return problem(503, str(error), {"Retry-After": "1"})


def _disk_fault(error: OSError) -> Response:
    _log.exception("request failed")
    return _unavailable(Unavailable(f"The server cannot use its disk: {error.strerror}."))


def _refused(error: HTTPError) -> Response:
    faults = [fault for fields in dict(error.detail or {}).values() for fault in _faults(fields)]
    detail = " ".join(faults[:10]) or str(error.message)
    return problem(error.status_code, detail, Headers(error.headers))


def _faults(fields: Mapping[str, Any]) -> Iterator[str]:
    for name, messages in fields.items():
        field = "body" if name == "_schema" else re.sub(r"\.([0-9]+)", r"[\1]", name)
        yield f"{field}: {messages[0].rstrip('.')}."


def _malformed(error: HTTPException) -> Response:
    headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    detail = str(error.description)
    if isinstance(error, RequestEntityTooLarge):
        detail = f"The body is past the limit of {request.max_content_length:,} bytes."
    elif isinstance(cause := getattr(error.__cause__, "__context__", None), JSONDecodeError):
        detail = f"The body is not JSON: {cause}."
    elif error.code == 404:
        detail = "There is no such route. /docs lists them."
    return problem(error.code or 500, detail, headers)


def _crashed(error: Exception) -> Response:
    _log.error("request failed", exc_info=error)
    return problem(500, "Vouch failed. Its log has the cause, under this request's id.")
