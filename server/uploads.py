"""A file that is the body of a request. It is on the server's disk only while it is read."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from flask import request
from pydantic import Field

from graph.errors import InvalidInput
from graph.files import Reading, ReadOptions, read, sheet_names
from graph.files.options import MAX_BYTES, parse_renames
from graph.imports import refuse_bad_rows, run_import
from graph.remarks import Remarks, about_file
from recommender.risk.catalogue import ACCESS
from server import schemas
from server.live.follower import Follower


class ImportQuery(schemas.ImportQuery):
    language: str = Field("en-US", pattern=r"^[A-Za-z0-9_-]{1,40}$", description="Of an index")
    user: schemas.Text | None = Field(None, description="Whose call log or list of packages it is")
    device: schemas.Text | None = None


class Imported(schemas.Imported):
    notes: list[str] = Field(description="Failed analyses, updates, blocked apps and the like")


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
        options = ReadOptions(
            renames,
            query.date_order,
            query.decimal,
            query.encoding,
            query.sheet,
            query.language,
            query.user,
            query.device,
            ACCESS,
        )
        with received(query.name) as path:
            sheets = sheet_names(path) if query.dry_run else []
            return Upload(read([path], query.table, options, columns), None, columns, sheets)
    except InvalidInput as fault:
        return Upload([], fault, columns, sheets)


def import_upload(live: Follower, upload: Upload, query: ImportQuery) -> tuple[int, list[str]]:
    """Returns how many rows were ignored, as repeats or as about erased people, and remarks."""
    if upload.fault:
        raise upload.fault
    if not query.skip_bad_rows:
        refuse_bad_rows(upload.readings)
    if query.dry_run:
        return 0, [line for reading in upload.readings for line in about_file(reading)]
    left_out: list[int] = []
    remarks = Remarks(live.site.store, upload.readings)
    merged = run_import(
        live.site, upload.readings, replace=query.replace, progress=lambda _, n: left_out.append(n)
    )
    live.load()
    return merged + sum(left_out), remarks.lines()
