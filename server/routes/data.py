"""Whole files in and out. These requests last as long as the work does."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from apiflask import APIBlueprint
from flask import Response, send_file

from graph.backup import read_backup
from graph.export import export
from server.access import allow, reachable
from server.uploads import Imported, ImportQuery, import_upload, read_upload, received
from workers.backups import back_up, bring_back

blueprint = APIBlueprint("data", __name__, url_prefix="/v1")
_FILE: dict[str, Any] = {"type": "string", "format": "binary"}
_UPLOAD = {"required": True, "content": {"application/octet-stream": {"schema": _FILE}}}


@blueprint.post("/imports")
@allow("admin")
@blueprint.input(ImportQuery, location="query", arg_name="query")
@blueprint.output(Imported)
@blueprint.doc(extensions={"requestBody": _UPLOAD})
def upload(query: ImportQuery) -> dict[str, Any]:
    """Import the file that is the request's body"""
    live, file = reachable(), read_upload(query)
    (ignored, notes), readings = import_upload(live, file, query), file.readings
    return {
        "rows": sum(reading.frame.height for reading in readings),
        "ignored": ignored,
        "skipped": [line for reading in readings for line in reading.describe(1000)],
        "notes": notes,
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
    with received("The upload") as path:
        bring_back(live.site, read_backup(path))
    live.load()
    return ""


def _download(name: str, write: Callable[[Path], None]) -> Response:
    with tempfile.TemporaryDirectory(prefix="vouch-") as folder:
        write(path := Path(folder, name))
        # The open file outlives its name.
        return send_file(path.open("rb"), as_attachment=True, download_name=name)
