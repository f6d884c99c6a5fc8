"""Whole files in and out. These requests last as long as the work does."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from apiflask import APIBlueprint
from flask import Response, request, send_file

from graph.backup import read_backup
from graph.errors import InvalidInput
from graph.export import export
from graph.files import ReadOptions, read
from graph.files.options import MAX_BYTES, parse_renames
from graph.imports import refuse_bad_rows, run_import
from server import schemas
from server.access import allow, reachable
from workers.backups import back_up, bring_back

blueprint = APIBlueprint("data", __name__, url_prefix="/v1")
_FILE: dict[str, Any] = {"type": "string", "format": "binary"}
_UPLOAD = {"required": True, "content": {"application/octet-stream": {"schema": _FILE}}}


@blueprint.post("/imports")
@allow("admin")
@blueprint.input(schemas.ImportQuery, location="query", arg_name="query")
@blueprint.output(schemas.Imported)
@blueprint.doc(extensions={"requestBody": _UPLOAD})
def upload(query: schemas.ImportQuery) -> dict[str, Any]:
    """Import the file that is the request's body"""
    live = reachable()
    options = ReadOptions(
        parse_renames(request.args.getlist("map")), query.date_order, query.decimal, query.encoding
    )
    with tempfile.TemporaryDirectory(prefix="vouch-") as folder:
        readings = read([_received(Path(folder, query.name))], query.table, options)
    if not query.skip_bad_rows:
        refuse_bad_rows(readings, "Correct them, or pass skip_bad_rows=true.")
    run_import(live.site, readings, replace=query.replace)
    live.load()
    return {
        "rows": sum(reading.frame.height for reading in readings),
        "skipped": [line for reading in readings for line in reading.describe(1000)],
    }


@blueprint.get("/export")
@allow("admin")
@blueprint.output(_FILE, content_type="application/zip")
def tables() -> Response:
    """Every table as CSV, in a zip"""

    def write(path: Path) -> None:
        export(reachable().site, folder := path.with_name("tables"))
        shutil.make_archive(str(path.with_suffix("")), "zip", folder)

    return _download("vouch-export.zip", write)


@blueprint.get("/export/research")
@allow("admin")
@blueprint.output(_FILE, content_type="application/zip")
def research() -> Response:
    """A pseudonymised copy, to restore elsewhere"""
    site = reachable().site
    return _download("vouch-research.zip", lambda path: back_up(site, path, research=True))


@blueprint.get("/backup")
@allow("admin")
@blueprint.output(_FILE, content_type="application/zip")
def backup() -> Response:
    """Everything, including the key that contacts are hashed with"""
    site = reachable().site
    return _download("vouch-backup.zip", lambda path: back_up(site, path))


@blueprint.post("/restore")
@allow("admin")
@blueprint.output({}, status_code=204)
@blueprint.doc(extensions={"requestBody": _UPLOAD})
def restore() -> str:
    """Restore the backup that is the request's body, into a store without data"""
    live = reachable()
    with tempfile.TemporaryDirectory(prefix="vouch-") as folder:
        bring_back(live.site, read_backup(_received(Path(folder, "The upload"))))
    live.load()
    return ""


def _received(path: Path) -> Path:
    request.max_content_length = MAX_BYTES
    with path.open("wb") as file:
        shutil.copyfileobj(request.stream, file, 2**20)
        if not file.tell():
            raise InvalidInput("The request has no body. Send the file as it is, not as a form.")
    return path


def _download(name: str, write: Callable[[Path], None]) -> Response:
    with tempfile.TemporaryDirectory(prefix="vouch-") as folder:
        write(path := Path(folder, name))
        # The open file outlives its name.
        return send_file(path.open("rb"), as_attachment=True, download_name=name)
