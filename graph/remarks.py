"""What an import did that the person who ran it should hear about."""

from collections.abc import Sequence

import polars as pl

from graph.files import Reading
from graph.inventories import inventory_changes
from graph.schema import APP
from graph.stores import Store, Transaction
from graph.tables import APPS, BLOCKLIST, VERSIONS
from graph.updates import updates

_SHOWN = 20
_STATE = ("id", "verdict", "permissions_digest", "signer", "version_code")


def about_file(reading: Reading) -> list[str]:
    lines = list(reading.notes)
    if reading.table is APPS:
        copies = reading.frame.group_by("id", "version_code").len().filter(pl.col("len") > 1)
        if copies.height:
            most = copies.sort(-pl.col("len").cast(int), "id").head(3).select("id", "len").rows()
            lines.append(
                f"{reading.name}: apps whose rows are duplicates, and are merged: "
                f"{copies.height:,}, such as {', '.join(f'{id} ({n} rows)' for id, n in most)}."
            )
    return lines


class Remarks:
    """Made before an import, and asked after it."""

    def __init__(self, store: Store, readings: Sequence[Reading]) -> None:
        self._store, self._readings = store, readings
        self._about_apps = any(r.table in (APPS, VERSIONS, BLOCKLIST) for r in readings)
        self._before = store.scan(APP, _STATE) if self._about_apps else APP.frame()

    def lines(self) -> list[str]:
        lines = [line for reading in self._readings for line in about_file(reading)]
        if self._about_apps:
            lines += self._store.read(self._of_apps)
        return lines + self._store.read(self._of_inventories)

    def _of_apps(self, tx: Transaction) -> list[str]:
        apps = (
            tx.scan(APP, _STATE).join(self._before, on="id", how="left", suffix="_old").sort("id")
        )
        blocked = apps.filter(pl.col("verdict_old").ne_missing("malicious"), verdict="malicious")
        lines = [*_updated(tx, apps), *self._outdated(apps)]
        if ids := blocked["id"].to_list():
            more = ", …" * (len(ids) > 5)
            lines.append(f"Apps newly marked malicious: {len(ids):,} ({', '.join(ids[:5])}{more}).")
        return lines

    def _outdated(self, apps: pl.DataFrame) -> list[str]:
        frames = [r.frame.select("id", "version_code") for r in self._readings if r.table is APPS]
        if not frames:
            return []
        given = pl.concat(frames).group_by("id").agg(given=pl.max("version_code"))
        older = apps.join(given, on="id").filter(pl.col("given") < pl.col("version_code"))
        return _some(
            [
                f"{id}: version code {code} is older than {newest}, which stays the current one."
                for id, code, newest in older.sort("id")
                .select("id", "given", "version_code")
                .rows()
            ],
            "older versions",
        )

    def _of_inventories(self, tx: Transaction) -> list[str]:
        frames = [r.frame.select("user", "device") for r in self._readings if r.is_inventory]
        if not frames:
            return []
        devices = pl.concat(frames).fill_null("").unique()
        changes = inventory_changes(tx, devices["user"].to_list()).join(devices, on=devices.columns)
        counts = changes.group_by("change").len().sort("change").rows()
        listed = ", ".join(f"{count:,} {change}" for change, count in counts)
        return [f"Since the last inventory: {listed}."] if listed else []


def _updated(tx: Transaction, apps: pl.DataFrame) -> list[str]:
    """Those that lost a verdict come first, then those that gained the most."""
    changed = (pl.col(n).ne_missing(pl.col(f"{n}_old")) for n in ("permissions_digest", "signer"))
    known = pl.col("permissions_digest_old").is_not_null() | pl.col("signer_old").is_not_null()
    lapsed = set(apps.filter(pl.col("verdict").is_null(), verdict_old="benign")["id"])
    found = updates(tx, apps.filter(known, pl.any_horizontal(changed))["id"])
    told = {id: text for id, update in found.items() if (text := update.describe())}
    lines = []
    for id in sorted(
        {*told, *lapsed},
        key=lambda id: (id not in lapsed, -len(found[id].gained) if id in found else 0, id),
    ):
        parts = (told.get(id), "Its benign verdict has lapsed" if id in lapsed else None)
        lines.append(f"{id}: {'. '.join(filter(None, parts))}.")
    return _some(lines, "updates, which `vouch risk APP` shows")


def _some(lines: list[str], what: str) -> list[str]:
    rest = len(lines) - _SHOWN
    return [*lines[:_SHOWN], f"And {rest:,} more {what}."] if rest > 0 else lines
