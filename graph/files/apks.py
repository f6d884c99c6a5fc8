"""APKs and split bundles as rows of `apps`. One that cannot be analysed becomes a row too."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any

import polars as pl

from graph.android.analysis import Replies, analyse
from graph.android.finding import BASE
from graph.errors import InvalidInput
from graph.files.objects import read_made
from graph.files.options import MAX_ID_LENGTH
from graph.files.reading import Reading, as_stored
from graph.files.values import BLANKS, is_permission, permission_name
from graph.tables import APPS
from graph.versions import widest

_PACKAGE = re.compile(r"[A-Za-z]\w{0,254}(\.\w+)*", re.ASCII)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass
class _App:
    """The files that make up one version of an app."""

    files: list[Path] = field(default_factory=list)
    parts: list[dict[str, Any]] = field(default_factory=list)
    fault: str | None = None


def as_rows(replies: Replies, names: Mapping[Path, str]) -> dict[str, dict[str, Any]]:
    """A row of `apps` for each app, by the name that `names` gives its main file."""
    rows = {}
    for app in _apps(replies):
        name = _printable(names[app.files[0]])
        if fault := app.fault or _flaw(app.parts):
            id = _stored_name(name)
            rows[name] = {"id": id, "vouch_fault": fault, "sha256": [*map(_sha256, app.files)]}
        else:
            rows[name] = _record(app)
    return rows


def read_apks(names: Mapping[Path, str]) -> list[Reading]:
    """Those that failed have a reading of their own, which is no catalogue."""
    rows = as_rows(analyse(sorted(names)), names)
    failed = {name: rows.pop(name) for name in list(rows) if "vouch_fault" in rows[name]}
    notes = tuple(
        f"{name} cannot be analysed, and is withheld: {row['vouch_fault']}."
        for name, row in failed.items()
    )
    unread = [replace(reading, notes=notes) for reading in _reading(failed, "unreadable APKs")]
    copies = pl.Series("file_names", list(starmap(_file_names, rows.items())), pl.List(pl.String))
    sound = [
        replace(each, frame=each.frame.with_columns(copies.gather(each.frame["row"] - 1)))
        for each in _reading(rows, "APKs")
    ]
    return [*sound, *unread]


def _file_names(name: str, app: Mapping[str, Any]) -> list[str]:
    """What a damaged copy would have been called. A browser numbers a second download."""
    first = re.sub(r" ?\(\d+\)(?=\.\w+$)", "", name)
    usual = (f"{app['id']}.apk", f"{app['id']}_{app['version_code']}.apk")
    return sorted({*map(_stored_name, (name, first)), *usual})


def _stored_name(name: str) -> str:
    return as_stored(name[-MAX_ID_LENGTH:])


def requested(requests: Iterable[tuple[str, int | None]]) -> dict[str, list[str]]:
    """The columns `permissions` and `max_sdk`."""
    permissions, max_sdk = widest((_name(name), level or math.inf) for name, level in requests)
    return {"permissions": list(permissions), "max_sdk": list(max_sdk)}


def _name(permission: str) -> str:
    """An app may invent any name, and none may break a list, pass for a blank or be refused."""
    name = permission_name(re.sub(r"[^\w.-]", "_", as_stored(permission), flags=re.ASCII))[:200]
    name = f"{name}_" if name.lower() in ("", *BLANKS) else name
    return name if is_permission(name) else f"invalid.{name}_"


def _apps(replies: Replies) -> list[_App]:
    """A loose split joins the base in its folder that has its package and version."""
    apps: dict[Path, _App] = defaultdict(_App)
    bases = {_version(path, r): path for path, r in replies.items() if not _is_split(path, r)}
    for path, reply in replies.items():
        owner = bases.get(_version(path, reply), path) if _is_split(path, reply) else path
        if path.name.startswith("split_") and path.with_name(BASE) in replies:
            owner = path.with_name(BASE)  # even if unreadable: the app is not whole without it
        app = apps[owner]
        app.files.insert(0 if path == owner else len(app.files), path)
        app.parts += reply.get("parts", ())
        if fault := reply.get("fault"):
            app.fault = app.fault or (fault if path == owner else f"{path.name}: {fault}")
    return list(apps.values())


def _is_split(path: Path, reply: dict[str, Any]) -> bool:
    return path.suffix.lower() == ".apk" and any(part["split"] for part in reply.get("parts", ()))


def _version(path: Path, reply: dict[str, Any]) -> tuple[object, ...]:
    return path.parent, *((part["id"], part["version_code"]) for part in reply.get("parts", ()))


def _flaw(parts: list[dict[str, Any]]) -> str | None:
    if not parts:
        return "it holds no APK"
    if all(part["split"] for part in parts):
        return "it is a split, and its base is missing"
    if len({part["id"] for part in parts}) > 1:
        return "its APKs belong to different apps"
    id = parts[0]["id"]
    return (
        None
        if len(id) <= MAX_ID_LENGTH and _PACKAGE.fullmatch(id)
        else "its package name is not valid"
    )


def _record(app: _App) -> dict[str, Any]:
    base = max((part for part in app.parts if not part["split"]), key=lambda p: p["version_code"])
    bundles = (_sha256(file) for file in app.files if file.suffix.lower() != ".apk")
    return {
        **{name: base[name] for name in ("id", "version_code", "target_sdk")},
        **{
            name: _printable(base[name] or "")[:MAX_ID_LENGTH] or None
            for name in ("name", "version")
        },
        **requested(request for part in app.parts for request in part["requests"]),
        "signer": sorted({each for part in app.parts for each in part["signer"]}),
        "sha256": sorted({*bundles, *(part["sha256"] for part in app.parts)}),
    }


def _reading(records: Mapping[str, dict[str, Any]], plural: str) -> list[Reading]:
    name = next(iter(records)) if len(records) == 1 else f"{len(records):,} {plural}"
    return [read_made(name, APPS, list(records.values()))] if records else []


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:  # which says nothing of the app
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
