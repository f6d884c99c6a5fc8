"""What every page shares: its frame, paging, notices and headers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import polars as pl
from apiflask import APIBlueprint
from flask import Response, current_app, flash, render_template, request, url_for

from graph.files import as_stored
from graph.verdicts import state_of
from server.access import CALLER, roles_of
from server.reports.search import containing

PAGE_ROWS = 25
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SECTIONS = (
    "Overview",
    "People",
    "Apps",
    "Review",
    "Fleet",
    "Import",
    "Jobs",
    "Quality",
    "Cypher",
    "Keys",
)
_LOCAL_URL = re.compile(r"/(?![/\\])[!-~]*")
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}


def section(name: str, **options: Any) -> APIBlueprint:
    return APIBlueprint(name, __package__, enable_openapi=False, **options)


def render(template: str, **context: Any) -> str:
    caller = request.environ.get(CALLER)

    def may(endpoint: str) -> bool:
        return bool(caller and caller.role in roles_of(current_app, f"console.{endpoint}"))

    sections = [name for name in _SECTIONS if may(f"{name.lower()}.index")]
    here = request.full_path.rstrip("?") if request.method == "GET" else request.path
    return render_template(template, me=caller, may=may, sections=sections, here=here, **context)


def asked(name: str) -> str:
    """A field of the query or the form, spelled as it would be stored."""
    return as_stored(request.values.get(name, "").replace("\0", ""))


@dataclass(frozen=True)
class Pager:
    rows: list[dict[str, Any]]
    total: int
    number: int
    last: int

    def url(self, number: int) -> str:
        return f"{request.path}?{urlencode(request.args.to_dict() | {'page': number})}"


def paged(rows: pl.DataFrame, searched: tuple[str, ...] = ()) -> Pager:
    """The page that the request asks for, of the rows that have its search in those columns."""
    if searched:
        rows = containing(rows, searched, asked("search"))
    last = max(1, -(-rows.height // PAGE_ROWS))
    number = min(max(1, request.args.get("page", 1, type=int)), last)
    page = rows.slice((number - 1) * PAGE_ROWS, PAGE_ROWS)
    return Pager(page.to_dicts(), rows.height, number, last)


def go(url: str) -> Response:
    return Response(status=303, headers={"Location": url})


def go_back() -> Response:
    back = request.values.get("back", "")
    return go(back if _LOCAL_URL.fullmatch(back) else url_for("console.overview.index"))


def tell_and_go_back(
    text: str, *, fault: bool = False, undo: Mapping[str, str] | None = None
) -> Response:
    """`undo` holds the fields that, posted to this route again, reverse what it did."""
    notice: Any = {"text": text[:400], "action": request.path, "undo": undo}
    flash(notice, "fault" if fault else "done")
    return go_back()


def harden(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response


def error_page(problem: Response) -> Response:
    if problem.status_code == 401:
        posted = request.method == "POST"
        back = request.form.get("back", "/") if posted else request.full_path.rstrip("?")
        if posted and request.endpoint != "console.login.leave":
            notice: Any = {"text": "Your session had ended, so nothing was done. Log in again."}
            flash(notice, "fault")
        return go(url_for("console.login.form", back=back if back != "/" else None))
    page = render("error.html", problem=problem.json)
    return harden(Response(page, problem.status_code))


def _ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, length in _UNITS.items():
        if seconds >= length:
            return f"{_counted(int(seconds // length), unit)} ago"
    return "just now"


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def _web_url(url: str | None) -> str | None:
    return url if url and re.match(r"https?://[^\s/]", url, re.IGNORECASE) else None


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": _ago,
    "counted": _counted,
    "number": "{:,.0f}".format,
    "percent": "{:.0%}".format,
    "state": state_of,
    "web_url": _web_url,
}
