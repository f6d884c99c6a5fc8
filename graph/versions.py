"""Apps' versions. The current one is the App itself, and the others are records."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Self

import orjson
import polars as pl

from graph.records import VERSION
from graph.schema import APP, REQUESTS
from graph.stores.base import Ids, Row, Transaction

# Starts an install's `version` where only the version code is known.
CODE = "code "


@dataclass(frozen=True, slots=True)
class Version:
    """None and () mean unknown, except that `permissions` is () for an app that asks for none."""

    version: str | None = None
    version_code: int | None = None
    permissions: tuple[str, ...] | None = None
    max_sdk: tuple[str, ...] = ()  # NAME=LEVEL for each permission that ends at an API level
    target_sdk: int | None = None
    signer: tuple[str, ...] = ()  # fingerprints of its certificates
    sha256: tuple[str, ...] = ()  # of its files
    fault: str | None = None  # why its analysis failed

    @classmethod
    def of(cls, row: Row) -> Self:
        known = {name: value for name in FIELDS if (value := row.get(name)) is not None}
        known.update({n: tuple(sorted(v)) for n, v in known.items() if isinstance(v, list)})
        return cls(**known)

    def row(self) -> Row:
        values = ((name, getattr(self, name)) for name in FIELDS)
        return {n: None if v == () and n != "permissions" else v for n, v in values}

    @property
    def label(self) -> str | None:
        return self.version or (None if self.version_code is None else f"{CODE}{self.version_code}")

    @property
    def ceilings(self) -> dict[str, int]:
        return {name: int(level) for name, _, level in (p.rpartition("=") for p in self.max_sdk)}

    @property
    def reach(self) -> dict[str, float]:
        """The last API level on which each permission is asked for."""
        ceilings = self.ceilings
        return {name: ceilings.get(name, math.inf) for name in self.permissions or ()}

    @property
    def digest(self) -> str | None:
        """Of all that its score depends on."""
        if self.permissions is None:
            return None
        target = () if self.target_sdk is None else (f"={self.target_sdk}",)
        text = "|".join((*self.permissions, *self.max_sdk, *target))
        return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

    def has_other_signer_than(self, old: Version) -> bool:
        """Fingerprints of different algorithms, told by their length, cannot be compared."""
        lengths = set(map(len, old.signer))
        return any(len(each) in lengths and each not in old.signer for each in self.signer)

    def is_covered_by(self, allowed: Version) -> bool:
        """Whether a benign verdict on that version holds for this one."""
        return (
            (self.permissions, self.max_sdk) == (allowed.permissions, allowed.max_sdk)
            and not self.has_other_signer_than(allowed)
            and not self.targets_less_than(allowed)
            and not (self.fault and (self.fault, self.sha256) != (allowed.fault, allowed.sha256))
        )

    def targets_less_than(self, other: Version) -> bool:
        return 0 < (self.target_sdk or 0) < (other.target_sdk or 0)

    def is_older_than(self, other: Version) -> bool:
        own, others = self.version_code, other.version_code
        return own is not None and others is not None and own < others


FIELDS = tuple(field.name for field in fields(Version))
ON_APP = tuple(name for name in FIELDS if name in APP.columns)


def widest(requests: Iterable[tuple[str, float]]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`permissions` and `max_sdk`. Of two requests for one name, the further reach holds."""
    reach = dict(sorted(requests))
    ceilings = (f"{name}={level}" for name, level in reach.items() if level < math.inf)
    return tuple(reach), tuple(sorted(ceilings))


def current_versions(tx: Transaction, ids: Ids) -> dict[str, Version]:
    apps = tx.find(APP, "id", ids, ("id", "permissions_digest", *ON_APP))
    apps = with_requests(apps, tx.neighbours(REQUESTS, apps["id"]))
    return {row["id"]: Version.of(row) for row in apps.iter_rows(named=True)}


def with_requests(apps: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """Adds `permissions` and `max_sdk`, as the `apps` table has them."""
    lists = (
        requests.sort("target")
        .group_by(id="source")
        .agg(permissions="target", max_sdk=pl.format("{}={}", "target", "max_sdk").drop_nulls())
    )
    has_data = pl.col("permissions_digest").is_not_null()
    return apps.join(lists, on="id", how="left", maintain_order="left").with_columns(
        pl.when(has_data).then(pl.col("permissions").fill_null([]))
    )


def as_requests(apps: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `with_requests`."""
    asked, ended = (
        apps.select(source="id", target=name).drop_nulls().explode("target", empty_as_null=False)
        for name in ("permissions", "max_sdk")
    )
    parts = pl.col("target").str.extract_groups("(?<target>.*)=(?<max_sdk>.*)").struct.unnest()
    ceilings = ended.with_columns(parts).cast({"max_sdk": pl.Int64})
    return asked.join(ceilings, on=REQUESTS.key, how="left", maintain_order="left")


def as_frame(rows: list[Row], more: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Versions' rows, with these columns besides. Polars builds lists far faster from JSON."""
    own = {name: (VERSION.columns | APP.columns)[name].value for name in FIELDS}
    return pl.read_json(orjson.dumps(rows), schema=own | dict(more))


def other_versions(tx: Transaction, ids: Ids) -> dict[str, list[tuple[Version, int | None]]]:
    """With their turns: the last to have been current comes first, then the newest."""
    rows = tx.find(VERSION, "app", ids)
    rows = rows.sort("turn", "version_code", "id", descending=True, nulls_last=True)
    found = defaultdict(list)
    for row in rows.iter_rows(named=True):
        found[row["app"]].append((Version.of(row), row["turn"]))
    return found


def installed_versions(tx: Transaction, installs: pl.DataFrame) -> dict[tuple[str, str], Version]:
    """For each (app, version) whose permissions are known. It may be a name or a code."""
    pairs = installs.select("app", "version").drop_nulls().unique().sort("app", "version")
    current, others = current_versions(tx, pairs["app"]), other_versions(tx, pairs["app"])
    found = {}
    for app, text in pairs.filter(pl.col("app").is_in(list(current))).rows():
        versions = (current[app], *(version for version, _ in others[app]))
        known = [each for each in versions if each.permissions is not None]
        named = [each for each in known if each.version == text]
        coded = [each for each in known if str(each.version_code) == text.removeprefix(CODE)]
        if matches := named or coded:
            found[app, text] = matches[0]
    return found
