"""Which version of an app is its current one, and keeping the others."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import orjson
import polars as pl

from graph.records import VERSION
from graph.schema import APP, PERMISSION, REQUESTS
from graph.stores.base import Row, Transaction
from graph.versions import (
    FIELDS,
    ON_APP,
    Version,
    as_frame,
    as_requests,
    current_versions,
    other_versions,
    widest,
)
from graph.writes.blocks import block_matching

_UNKNOWN = Version()


@dataclass
class Arrivals:
    """What rows of `apps` mean for each app's versions."""

    current: dict[str, Version] = field(default_factory=dict)
    replaced: dict[str, Version] = field(default_factory=dict)
    older: dict[str, Version] = field(default_factory=dict)
    asking: set[str] = field(default_factory=set)  # for other permissions than before
    lapsed: set[str] = field(default_factory=set)  # a benign verdict was for something else
    digests: list[tuple[str, str]] = field(default_factory=list)  # an app, and one new to it


def sort_arrivals(tx: Transaction, rows: pl.DataFrame) -> Arrivals:
    said = rows.select("id", *FIELDS).filter(pl.any_horizontal(pl.col(FIELDS).is_not_null()))
    given = {row["id"]: Version.of(row) for row in said.iter_rows(named=True)}
    stored = tx.find(APP, "id", given, ("id", "permissions_digest", *ON_APP))
    for row in stored.iter_rows(named=True):
        if _repeats(given[row["id"]], row):
            del given[row["id"]]
    before, arrivals = current_versions(tx, given), Arrivals()
    for app, version in given.items():
        old = before.get(app, _UNKNOWN)
        if version.is_older_than(old):
            arrivals.older[app] = version
            continue
        new = arrivals.current[app] = laid_over(old, version) if app in before else version
        fresh = {*new.signer, *new.sha256} - {*old.signer, *old.sha256}
        arrivals.digests += [(app, digest) for digest in fresh]
        if (new.permissions, new.max_sdk) != (old.permissions, old.max_sdk):
            arrivals.asking.add(app)
        if old != _UNKNOWN and _is_another(old, new):
            arrivals.replaced[app] = old
        if not new.is_covered_by(old):
            arrivals.lapsed.add(app)
    return arrivals


def write_arrivals(tx: Transaction, arrivals: Arrivals) -> None:
    """The apps must exist."""
    rows = [
        version.row() | {"id": app, "permissions_digest": version.digest}
        for app, version in arrivals.current.items()
    ]
    apps = as_frame(rows, APP.schema(("id", "permissions_digest")))
    tx.upsert(APP, apps.select("id", "permissions_digest", *ON_APP))
    _write_requests(tx, apps.filter(pl.col("id").is_in(list(arrivals.asking))))
    others = other_versions(tx, arrivals.replaced)
    last = {app: max((turn or 0 for _, turn in kept), default=0) for app, kept in others.items()}
    _keep(tx, ((app, old, last.get(app, 0) + 1) for app, old in arrivals.replaced.items()))
    block_matching(tx, arrivals.digests)
    _add(tx, [(app, version, None) for app, version in arrivals.older.items()])


def write_versions(tx: Transaction, rows: pl.DataFrame) -> None:
    tx.ensure(APP, rows["app"])
    _add(tx, [(row["app"], Version.of(row), row["turn"]) for row in rows.iter_rows(named=True)])


def _add(tx: Transaction, versions: list[tuple[str, Version, int | None]]) -> None:
    """Only a digest that is new to its app can block it, so an administrator's word holds."""
    columns = ("signer", "sha256")
    apps = [app for app, _, _ in versions]
    met = tx.find(APP, "id", apps, ("id", *columns)).rows()
    met += tx.find(VERSION, "app", apps, ("app", *columns)).rows()
    known = {(app, digest) for app, *lists in met for each in lists for digest in each or ()}
    given = {(app, digest) for app, each, _ in versions for digest in each.signer + each.sha256}
    _keep(tx, versions)
    block_matching(tx, given - known)


def _keep(tx: Transaction, versions: Iterable[tuple[str, Version, int | None]]) -> None:
    rows = [
        version.row() | {"id": _id(app, version), "app": app, "turn": turn}
        for app, version, turn in versions
    ]
    records = as_frame(rows, VERSION.schema(("id", "app", "turn"))).drop("fault").sort("id", "turn")
    tx.upsert(VERSION, records.drop("turn").unique("id"))
    tx.upsert(VERSION, records.select("id", "turn").drop_nulls().unique("id", keep="last"))


def _id(app: str, version: Version) -> str:
    return f"{app}\t{hashlib.blake2b(orjson.dumps(version.row()), digest_size=12).hexdigest()}"


def _write_requests(tx: Transaction, apps: pl.DataFrame) -> None:
    tx.remove(REQUESTS, "source", apps["id"])
    requests = as_requests(apps)
    tx.ensure(PERMISSION, requests["target"])
    tx.upsert(REQUESTS, requests)


def _repeats(given: Version, app: Row) -> bool:
    """Told without reading the app's permissions, which for most rows have not changed."""
    stored = Version.of(app)
    same = all(getattr(given, name) in (None, (), getattr(stored, name)) for name in ON_APP)
    return same and (
        given.permissions is None
        or (given.digest, given.fault) == (app["permissions_digest"], stored.fault)
    )


def laid_over(old: Version, given: Version) -> Version:
    """A blank leaves the stored value, unless that could only be true of another version."""
    if _differ(old.version, given.version) or _differ(old.version_code, given.version_code):
        old = replace(old, version=None, version_code=None, sha256=())
    elif set(given.sha256) & set(old.sha256):
        given = _together(old, given)
    if given.permissions is not None:
        old = replace(old, max_sdk=(), fault=None)
    return replace(old, **{name: value for name, value in given.row().items() if value is not None})


def _together(old: Version, given: Version) -> Version:
    """Two accounts of one file. An index omits its services, and adds implied permissions."""
    given = replace(given, sha256=tuple(sorted({*given.sha256, *old.sha256})))
    if not given.has_other_signer_than(old):
        given = replace(given, signer=tuple(sorted({*given.signer, *old.signer})))
    if given.permissions is None:
        return given
    permissions, max_sdk = widest([*old.reach.items(), *given.reach.items()])
    return replace(given, permissions=permissions, max_sdk=max_sdk)


def _is_another(old: Version, new: Version) -> bool:
    """As opposed to the same version, of which more is now known."""
    names = ("version", "version_code", "permissions", "target_sdk", "fault")
    return (
        any(_differ(getattr(old, name), getattr(new, name)) for name in names)
        or (old.permissions is not None and old.max_sdk != new.max_sdk)
        or not {*old.sha256} <= {*new.sha256}
        or new.has_other_signer_than(old)
    )


def _differ(old: object, new: object) -> bool:
    return old is not None and new is not None and old != new
