from typing import Any

from flask import Response, request

from graph.errors import InvalidInput, NotFound
from server.access import allow
from server.console.pages import asked, paged, render, section
from server.reports.fleet.views import NOTE, STANDINGS
from server.routes.fleet import download, report_on, report_on_list
from server.schemas.fleet import ExportQuery, PageQuery, Whose

blueprint = section("fleet")


@blueprint.get("/fleet")
@allow("admin")
@blueprint.input(PageQuery, location="query", arg_name="query")
def index(query: PageQuery) -> str:
    report = report_on(query)
    return render(
        "fleet.html",
        query=query,
        summary=report.summary,
        standings=STANDINGS,
        pager=paged(report.table(query.view, query.only, query.search)),
    )


@blueprint.get("/fleet/export")
@allow("admin")
@blueprint.input(ExportQuery, location="query", arg_name="query")
def export(query: ExportQuery) -> Response:
    return download(report_on(query), query)


@blueprint.route("/fleet/check", methods=["GET", "POST"])
@allow("admin")
def check() -> str | Response:
    pasted = request.form.get("packages", "")
    results: dict[str, Any] = {}
    if request.method == "POST":
        whose = Whose.model_construct(user=asked("user"), device=asked("device"))
        try:
            report = report_on_list(pasted.encode(), whose)
        except (InvalidInput, NotFound) as error:
            results = {"fault": str(error)}
        else:
            if (format := asked("format")) in ("csv", "html"):
                return download(report, ExportQuery.model_construct(format=format))
            results = {
                "summary": report.summary,
                "apps": report.table("apps").to_dicts(),
                "unknown": report.table("apps", "unknown").to_dicts(),
                "changes": report.table("changes").to_dicts(),
            }
    return render("fleet_check.html", pasted=pasted, note=NOTE, **results)
