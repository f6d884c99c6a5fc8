"""F-Droid's indexes, whatever their packing, as `apps` and their other `versions`."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from graph.errors import InvalidInput
from graph.files import fdroid
from graph.files.fdroid_xml import as_v1
from graph.files.objects import read_made
from graph.files.options import MAX_INDEX_BYTES, limit, unpacked_limit
from graph.files.quoting import quoted
from graph.files.reading import Reading
from graph.tables import APPS, VERSIONS

INDEX_SUFFIXES = (".jar", ".xml")
_MEMBERS = ("index-v2.json", "index-v1.json", "index.xml")
_MISSHAPEN = (AttributeError, KeyError, TypeError, ValueError)


def unpack_jar(path: Path) -> bytes:
    """The index in it. Its signature is not checked."""
    try:
        with zipfile.ZipFile(path) as jar:
            name = next((name for name in _MEMBERS if name in jar.namelist()), None)
            if name is None:
                raise InvalidInput(
                    "holds no F-Droid index. Import index-v2.json, index-v1.jar or index.jar."
                )
            most = unpacked_limit(path.stat().st_size, MAX_INDEX_BYTES)
            limit(size := jar.getinfo(name).file_size, most, "bytes when unpacked")
            with jar.open(name) as member:
                return member.read(size)
    except zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError:
        raise InvalidInput("is not a JAR file, or is damaged.") from None


def is_json_index(data: bytes) -> bool:
    """One object with a `repo`, unlike a table, which has an object on each line or an array."""
    has_repo = re.match(rb"\s*\{", data) and re.search(rb'"repo"\s*:\s*\{', data)
    lists = rb'"(?:packages|apps)"\s*:\s*[\[{]'
    return bool(has_repo and re.search(lists, data) and not re.search(rb"\}\s*\n\s*\{", data))


def read_index(name: str, data: bytes, language: str) -> list[Reading]:
    limit(len(data), MAX_INDEX_BYTES, "bytes in an index")
    index = _json(data) if re.match(rb"\s*\{", data) else as_v1(data)
    try:
        repo = fdroid.Repo(
            index["repo"]["address"].rstrip("/"), index["repo"].get("webBaseUrl"), language
        )
        if "apps" in index:
            entries = [(app.get("packageName"), app) for app in index["apps"]]
        else:
            entries = list(index["packages"].items())
    except _MISSHAPEN:
        raise InvalidInput(
            "is not a whole F-Droid index: it lacks its repository's address or apps."
        ) from None
    apps: list[dict[str, Any] | None] = []
    versions: list[dict[str, Any]] = []
    for id, entry in entries:
        try:
            if "apps" in index:
                app, others = fdroid.from_v1(repo, id, entry, index["packages"].get(id, ()))
            else:
                app, others = fdroid.from_v2(repo, id, entry)
        except _MISSHAPEN:
            app, others = None, []
        apps.append(app)
        versions += others
    readings = [_with_ids(read_made(name, APPS, apps), (id for id, _ in entries))]
    if versions:
        others_read = read_made(f"{name}, other versions", VERSIONS, versions)
        readings.append(_with_ids(others_read, (version["app"] for version in versions)))
    return readings


def _json(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(
            f"is cut short, nested too deeply or not valid JSON: see line {error.lineno}."
        ) from None


def _with_ids(reading: Reading, ids: Iterable[Any]) -> Reading:
    """An index has no rows to look at, so a problem names its app."""
    names = list(ids)
    messages = [
        f"{quoted(str(names[row - 1])) or 'an app'}"
        + (f": {message}" if field else " is not described as F-Droid describes an app.")
        for row, field, message in reading.problems.rows()
    ]
    problems = reading.problems.with_columns(pl.Series("message", messages, pl.String))
    return replace(reading, problems=problems)
