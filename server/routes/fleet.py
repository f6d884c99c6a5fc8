"""The fleet report says who has which app, so it is for administrators alone."""

from io import BytesIO
from typing import Any

from apiflask import APIBlueprint
from flask import Response, request

from graph.android.analysis import analyse
from graph.files import csv_text
from graph.files.apks import as_rows
from server.access import allow, reachable
from server.reports.fleet.exports import document, with_note
from server.reports.fleet.keeping import current_fleet
from server.reports.fleet.phones import read_list
from server.reports.fleet.survey import survey_list
from server.reports.fleet.views import NOTE, Report, View
from server.reports.versions import file_standings
from server.schemas import fleet as schemas
from server.uploads import received

blueprint = APIBlueprint("fleet", __name__, url_prefix="/v1")
_TEXT: dict[str, Any] = {"schema": {"type": "string"}}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_DOWNLOADS: Any = {
    200: {"description": "The report", "content": {"text/csv": _TEXT, "text/html": _TEXT}}
}


@blueprint.get("/fleet")
@allow("admin")
@blueprint.input(schemas.Whose, location="query", arg_name="query")
@blueprint.output(schemas.FleetSummary)
def summary(query: schemas.Whose) -> dict[str, Any]:
    """How many devices have malicious or high-risk apps, and how much has changed"""
    return report_on(query).summary


@blueprint.get("/fleet/findings")
@allow("admin")
@blueprint.input(schemas.TableQuery, location="query", arg_name="query")
@blueprint.output(schemas.FleetFindings)
def findings(query: schemas.TableQuery) -> dict[str, Any]:
    """Who has which malicious or high-risk app, and what they could use instead"""
    return _page("findings", query)


@blueprint.get("/fleet/apps")
@allow("admin")
@blueprint.input(schemas.TableQuery, location="query", arg_name="query")
@blueprint.output(schemas.FleetApps)
def apps(query: schemas.TableQuery) -> dict[str, Any]:
    """The same findings, with a row for each version of an app"""
    return _page("apps", query)


@blueprint.get("/fleet/devices")
@allow("admin")
@blueprint.input(schemas.TableQuery, location="query", arg_name="query")
@blueprint.output(schemas.FleetDevices)
def devices(query: schemas.TableQuery) -> dict[str, Any]:
    """Each device's apps, counted by risk"""
    return _page("devices", query)


@blueprint.get("/fleet/changes")
@allow("admin")
@blueprint.input(schemas.TableQuery, location="query", arg_name="query")
@blueprint.output(schemas.FleetChanges)
def changes(query: schemas.TableQuery) -> dict[str, Any]:
    """What was added, removed or updated since each device's last inventory"""
    return _page("changes", query)


@blueprint.get("/fleet/export")
@allow("admin")
@blueprint.input(schemas.ExportQuery, location="query", arg_name="query")
@blueprint.doc(responses=_DOWNLOADS)
def export(query: schemas.ExportQuery) -> Response:
    """One table as CSV, or the whole report as one HTML file"""
    return download(report_on(query), query)


@blueprint.post("/fleet/check")
@allow("admin")
@blueprint.input(schemas.CheckQuery, location="query", arg_name="query")
@blueprint.output(schemas.Checked)
@blueprint.doc(
    extensions={"requestBody": {"required": True, "content": {"text/plain": _TEXT}}},
    responses=_DOWNLOADS,
)
def check(query: schemas.CheckQuery) -> dict[str, Any] | Response:
    """Report on the output of `adb shell pm list packages`, and store nothing

    With `user`, and `device` if theirs has a name, it is compared with what is stored.
    """
    report = report_on_list(request.get_data(), query)
    if query.format != "json":
        return download(report, query)
    return {
        "summary": report.summary,
        "findings": report.table("findings", query.only, query.search).to_dicts(),
        "changes": report.table("changes", query.only, query.search).to_dicts(),
        "note": NOTE,
    }


@blueprint.post("/risk")
@allow("admin")
@blueprint.input(schemas.FileQuery, location="query", arg_name="query")
@blueprint.output(schemas.FileRisk)
@blueprint.doc(
    extensions={"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}
)
def risk(query: schemas.FileQuery) -> dict[str, Any]:
    """Score the APK or bundle that is the request's body, and store nothing"""
    store = reachable().site.store
    with received(query.name) as path:
        files = as_rows(analyse([path]), {path: query.name})
    [file], [standing] = files.values(), file_standings(store, files).to_dicts()
    return standing | {
        "app": standing["id"],
        "permissions": file.get("permissions"),
        **{name: file.get(name, []) for name in ("signer", "sha256")},
        "fault": file.get("vouch_fault"),
        "note": NOTE,
    }


def report_on(whose: schemas.Whose) -> Report:
    live = reachable()
    return Report(live, current_fleet(live.site.store, whose.user, whose.device))


def report_on_list(data: bytes, whose: schemas.Whose) -> Report:
    live, apps = reachable(), read_list("The list", BytesIO(data))
    return Report(live, survey_list(live.site.store, apps, whose.user, whose.device))


def download(report: Report, query: schemas.ExportQuery) -> Response:
    if query.format == "html":
        name, body = "fleet.html", document(report, query.only, query.search).encode()
    else:
        rows = with_note(report.table(query.view, query.only, query.search))
        # The mark tells a spreadsheet that the text is UTF-8.
        name, body = f"fleet-{query.view}.csv", csv_text(rows).encode("utf-8-sig")
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(body, 200, headers, f"text/{query.format}")


def _page(view: View, query: schemas.TableQuery) -> dict[str, Any]:
    rows = report_on(query).table(view, query.only, query.search)
    page = rows.slice(query.offset, query.n).to_dicts()
    return {"items": page, "total": rows.height, "note": NOTE}
