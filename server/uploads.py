"""A file that is the body of a request. It is on the server's disk only while it is read."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from flask import request

from graph.errors import InvalidInput
from graph.files import Reading, ReadOptions, read, sheet_names
from graph.files.options import MAX_BYTES, parse_renames
from graph.imports import refuse_bad_rows, run_import
from server.live.follower import Follower
from server.schemas import ImportQuery


@dataclass(frozen=True)
class Upload:
    readings: list[Reading] = field(default_factory=list)
    fault: InvalidInput | None = None  # of the whole file
    # For each table, what each of the file's columns was taken for.
    columns: dict[str, dict[str, str | None]] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)


@contextmanager
def received(name: str) -> Iterator[Path]:
    request.max_content_length = MAX_BYTES
    if request.mimetype == "multipart/form-data":
        raise InvalidInput("Send the file as the request's body, not in a form.")
    if len(name.encode()) > 255:
        raise InvalidInput("The file's name is too long. Shorten it.")
    with tempfile.TemporaryDirectory(prefix="vouch-") as folder:
        with (path := Path(folder, name)).open("wb") as file:
            shutil.copyfileobj(request.stream, file, 2**20)
            if not file.tell():
                raise InvalidInput(f"{name} is empty.")
        yield path


def read_upload(query: ImportQuery) -> Upload:
    columns: dict[str, dict[str, str | None]] = {}
    sheets = []
    try:
        renames = parse_renames(request.args.getlist("map"))
        options = ReadOptions(renames, query.date_order, query.decimal, query.encoding, query.sheet)
        with received(query.name) as path:
            sheets = sheet_names(path) if query.dry_run else []
            return Upload(read([path], query.table, options, columns), None, columns, sheets)
    except InvalidInput as fault:
        return Upload([], fault, columns, sheets)


def import_upload(live: Follower, upload: Upload, query: ImportQuery) -> int:
    """Returns how many rows were ignored, as repeats or as about erased people."""
    if upload.fault:
        raise upload.fault
    if not query.skip_bad_rows:
        refuse_bad_rows(upload.readings, "Correct them, or pass skip_bad_rows=true.")
    if query.dry_run:
        return 0
    left_out: list[int] = []
    merged = run_import(
        live.site, upload.readings, replace=query.replace, progress=lambda _, n: left_out.append(n)
    )
    live.load()
    return merged + sum(left_out)
