"""The file stays in the browser, which sends it for each check and once more to import it."""

import re
from typing import Any

import polars as pl

from graph.errors import InvalidInput, OptionNeeded
from graph.files import Reading
from graph.files.header import DATE, UTC_END, UTC_TIME
from graph.records import IMPORT
from graph.remarks import about_file
from graph.tables import APPS, TABLES, Kind
from graph.writes.preparation import is_catalogue
from server.access import allow, reachable
from server.console.pages import render, section
from server.routes.jobs import start_training
from server.uploads import ImportQuery, import_upload, read_upload

blueprint = section("import")

_PREVIEW_ROWS = 5
_LONG = r"(?s)^(.{50}).+"
_SHOWN_PROBLEMS = 100
# Where this page has each of the readers' options.
_ADVICE: dict[tuple[str, ...], str] = {
    ("table",): "Choose the table that it holds.",
    ("map",): "If it goes by another name, choose it below.",
    ("date_order",): "Choose the date order.",
    ("decimal",): "Choose the decimal mark.",
    ("encoding",): "Choose the encoding that it was saved in, such as utf-8 or windows-1252.",
    ("user",): "Name the person below.",
    ("user", "device"): "Name the person below, and the device if they have several.",
    ("skip_bad_rows",): "Correct them, or skip them.",
}


@blueprint.get("/import")
@allow("admin")
def index() -> str:
    return render("import.html", tables=TABLES)


@blueprint.post("/import")
@allow("admin")
@blueprint.input(ImportQuery, location="query", arg_name="query")
def upload(query: ImportQuery) -> str:
    live, file = reachable(), read_upload(query)
    fault = file.fault
    if not query.dry_run:
        try:
            ignored, notes = import_upload(live, file, query)
            start_training(live.site)
            summaries = [_summary(each) for each in file.readings]
            return render("imported.html", readings=summaries, ignored=ignored, notes=notes)
        except InvalidInput as error:
            fault = error
    message, wanted = str(fault or ""), list[str]()
    if isinstance(fault, OptionNeeded):
        message, wanted = f"{fault.cause} {_ADVICE[fault.options]}", list(fault.options)
    mappings = [
        (TABLES[table], {name: _meaning(target) for name, target in columns.items() if target})
        for table, columns in file.columns.items()
    ]
    readings = [_summary(reading) for reading in file.readings]
    return render(
        "preview.html",
        fault=message.rpartition("\n")[2],
        mappings=mappings,
        sheets=file.sheets,
        readings=readings,
        query=query,
        asks_owner="user" in wanted or bool(query.user or query.device),
        asks_device=not re.search(r"(?i)\.xml(\.gz)?$", query.name),
        is_index=bool(re.search(r"(?i)index.*\.(json|xml)|\.jar$", query.name)),
    )


@blueprint.get("/import/progress")
@allow("admin")
def progress() -> dict[str, Any]:
    imports = reachable().site.store.scan(IMPORT).drop_nulls("turn")
    return {"done": imports["applied"].sum(), "total": imports["batches"].sum()}


def _meaning(target: str) -> str:
    return {DATE: "time", UTC_TIME: "time", UTC_END: "end"}.get(target, target)


def _summary(reading: Reading) -> dict[str, Any]:
    head = reading.frame.head(_PREVIEW_ROWS).rename({"extra": "other columns"})
    names = [*(column.name for column in reading.table.columns), "other columns"]
    cells = head.select("row", *names).with_columns(
        pl.col(pl.List(pl.String)).list.join(", ").replace("", None),
        pl.col(pl.Datetime).dt.to_string("%Y-%m-%d %H:%M:%S"),
    )
    cells = cells.with_columns(pl.col(pl.String).str.replace(_LONG, "$1…"))
    contacts = [column.name for column in reading.table.columns if column.kind is Kind.CONTACT]
    cells = cells.with_columns(pl.col(contacts).str.replace_all(r"\d", "•"))
    return {
        "name": reading.name,
        "table": reading.table.name,
        "verdicts_only": reading.table is APPS and not is_catalogue(reading.frame),
        "failed": reading.table is APPS and not reading.frame["vouch_fault"].has_nulls(),
        "is_inventory": reading.is_inventory,
        "notes": about_file(reading),
        "rows": reading.frame.height,
        "bad": reading.problems["row"].n_unique(),
        "problems": reading.problems.head(_SHOWN_PROBLEMS).rows(),
        "preview": cells.select(column.name for column in cells if column.count()),
    }
