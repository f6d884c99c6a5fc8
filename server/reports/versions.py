"""The risk of one version of an app: a file that is not imported, or what somebody has."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise
from operator import attrgetter

import polars as pl

from graph.records import BLOCK
from graph.safety import gate, standings
from graph.schema import APP
from graph.stores.base import Row, Store, Transaction
from graph.updates import compare, updates
from graph.versions import Version, current_versions, installed_versions, other_versions
from graph.writes.versions import laid_over
from workers.appraisal import appraise

_STRANGER = "It is not in the catalogue, and no blocklist names it"


def with_updates(store: Store, apps: pl.DataFrame) -> pl.DataFrame:
    """Adds `update`: what each app's latest one changed."""
    found = store.read(lambda tx: updates(tx, apps["id"]))
    told = [found[id].describe() or None if id in found else None for id in apps["id"]]
    return apps.with_columns(pl.Series("update", told, pl.String))


def histories(tx: Transaction, ids: Sequence[str]) -> dict[str, list[Row]]:
    """Each app's known versions, newest first, with `update`: how each differs from the next."""
    others, found = other_versions(tx, ids), {}
    for app, now in current_versions(tx, ids).items():
        versions = [now, *(version for version, _ in others[app])]
        if all(each.version_code is not None for each in versions):
            versions.sort(key=attrgetter("version_code"), reverse=True)
        steps = [compare(app, old, new).describe() or None for new, old in pairwise(versions)]
        found[app] = [
            asdict(each) | {"current": each is now, "update": step}
            for each, step in zip(versions, [*steps, None], strict=True)
        ]
    return found


def file_standings(store: Store, files: Mapping[str, Row]) -> pl.DataFrame:
    """The standings that analysed files would have, with `file`, and `update`: what each would
    change of the stored version, unless it is older.
    """

    def read(tx: Transaction) -> pl.DataFrame:
        stored = current_versions(tx, (row["id"] for row in files.values()))
        versions, told = [], []
        for row in files.values():
            app, version = row["id"], Version.of(row | {"fault": row.get("vouch_fault")})
            update = ""
            if app in stored and not version.is_older_than(stored[app]):
                version = laid_over(stored[app], version)
                update = compare(app, stored[app], version).describe()
            versions.append((app, version))
            told.append(update or None)
        return _standings(tx, versions).with_columns(
            name=pl.Series([row.get("name") for row in files.values()], dtype=pl.String),
            file=pl.Series(list(files), dtype=pl.String),
            update=pl.Series(told, dtype=pl.String),
        )

    return store.read(read)


def installed_standings(store: Store, installs: pl.DataFrame) -> pl.DataFrame:
    """For each distinct (app, version): level, score, reason, verdict, access, and whether these
    are `exact`, which they are if that version is known. If not, they are the current version's.

    An app that is not stored is `unknown`. One that waits for the risk job is scored here.
    """
    pairs = installs.select("app", "version").cast(pl.String).unique().sort("app", "version")
    columns = ("level", "score", "reason", "verdict", "access")

    def read(tx: Transaction) -> pl.DataFrame:
        known = installed_versions(tx, pairs)
        apps = standings(tx, pairs["app"].to_list()).rename({"id": "app"})
        waiting = apps.filter(withheld="unscored")["app"]
        current = current_versions(tx, [*waiting, *(app for app, _ in known)])
        others = {pair: each for pair, each in known.items() if each != current[pair[0]]}
        for app, text in pairs.filter(pl.col("app").is_in(waiting.implode())).rows():
            others.setdefault((app, text), current[app])
        stranger = ~pl.col("listed").fill_null(False) & (pl.col("level") == "unknown")
        apps = apps.with_columns(pl.when(~stranger).then("reason")).select("app", *columns)
        rows = pairs.join(apps, on="app", how="left", maintain_order="left")
        if others:
            own = _standings(tx, [(app, version) for (app, _), version in others.items()])
            own = pl.DataFrame(list(others), pairs.schema, orient="row").hstack(own.select(columns))
            rest = rows.join(own, on=pairs.columns, how="anti", nulls_equal=True)
            rows = pl.concat([rest, own], how="vertical_relaxed").sort(pairs.columns)
        return rows.with_columns(
            pl.col("level").fill_null("unknown"),
            pl.col("reason").fill_null(_STRANGER),
            pl.Series("exact", [pair in known for pair in rows[pairs.columns].rows()], pl.Boolean),
        )

    return store.read(read)


def _standings(tx: Transaction, versions: Sequence[tuple[str, Version]]) -> pl.DataFrame:
    """What the gate would say of each, if it were its app's current version."""
    ids = [app for app, _ in versions]
    stored = current_versions(tx, ids)
    verdicts = dict(tx.find(APP, "id", ids, ("id", "verdict")).rows())
    digests = (digest for _, version in versions for digest in version.signer + version.sha256)
    blocked = set(tx.find(BLOCK, "id", digests)["id"])

    def verdict(app: str, version: Version) -> str | None:
        if verdicts.get(app) == "benign" and version.is_covered_by(stored[app]):
            # An administrator who allowed the app has overruled the entries that it matched.
            overruled = {*stored[app].signer, *stored[app].sha256}
            return (
                "malicious"
                if (blocked - overruled) & {*version.signer, *version.sha256}
                else "benign"
            )
        is_blocked = not blocked.isdisjoint(version.signer + version.sha256)
        return "malicious" if is_blocked or verdicts.get(app) == "malicious" else None

    rows = [
        {"id": app, "version": each.label, "fault": each.fault, "verdict": verdict(app, each)}
        for app, each in versions
    ]
    apps = pl.DataFrame(rows, APP.schema()).with_columns(
        *appraise(tx, versions), category=None, predicted=None, confidence=None
    )
    return gate(apps)
