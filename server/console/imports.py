"""The file stays in the browser, which sends it for each check and once more to import it."""

import re
from typing import Any

import polars as pl

from graph.errors import InvalidInput
from graph.files import Reading
from graph.files.header import DATE, UTC_TIME
from graph.records import IMPORT
from graph.remarks import about_file
from graph.tables import APPS, TABLES
from graph.writes.preparation import is_catalogue
from server.access import allow, reachable
from server.console.pages import render, section
from server.routes.jobs import start_training
from server.uploads import ImportQuery, import_upload, read_upload

blueprint = section("import")

_PREVIEW_ROWS = 5
_LONG = r"(?s)^(.{50}).+"
_SHOWN_PROBLEMS = 100
# The readers' advice is worded for the command line.
_ADVICE = {
    r"names no table\..*": "does not say which table it holds. Choose one.",
    r"pass --map FILE_COLUMN=\w+": "choose it below",
    r"[Pp]ass --date-order[^.]*": "Choose the date order",
    r"[Pp]ass --decimal[^.]*": "Choose the decimal mark",
    r"Pass --encoding with the one": "Choose the encoding that",
    r"Pass --user, and --device": "Name the person below, and the device",
    r"--encoding": "The encoding",
    r"Correct them, or pass skip_bad_rows=true": "Correct them, or skip them",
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
    message = str(fault or "").rpartition("\n")[2]
    for advice, wording in _ADVICE.items():
        message = re.sub(advice, wording, message)
    mappings = [
        (TABLES[table], {name: _meaning(target) for name, target in columns.items() if target})
        for table, columns in file.columns.items()
    ]
    readings = [_summary(reading) for reading in file.readings]
    return render(
        "preview.html",
        fault=message,
        mappings=mappings,
        sheets=file.sheets,
        readings=readings,
        query=query,
        asks_owner="Pass --user" in str(fault) or bool(query.user or query.device),
        is_index=bool(re.search(r"(?i)index.*\.(json|xml)|\.jar$", query.name)),
    )


@blueprint.get("/import/progress")
@allow("admin")
def progress() -> dict[str, Any]:
    imports = reachable().site.store.scan(IMPORT).drop_nulls("turn")
    return {"done": imports["applied"].sum(), "total": imports["batches"].sum()}


def _meaning(target: str) -> str:
    return "time" if target in (DATE, UTC_TIME) else target


def _summary(reading: Reading) -> dict[str, Any]:
    head = reading.frame.head(_PREVIEW_ROWS).rename({"extra": "other columns"})
    names = [*(column.name for column in reading.table.columns), "other columns"]
    cells = head.select("row", *names).with_columns(
        pl.col(pl.List(pl.String)).list.join(", ").replace("", None),
        pl.col(pl.Datetime).dt.to_string("%Y-%m-%d %H:%M:%S"),
    )
    cells = cells.with_columns(pl.col(pl.String).str.replace(_LONG, "$1…"))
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
