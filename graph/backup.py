"""Backups: a zip of one Parquet file for each label and relationship type, from either store."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import fsync
from pathlib import Path

import orjson
import polars as pl

from graph import migrations
from graph.errors import InvalidInput
from graph.files.options import MAX_BYTES
from graph.installation import Installation
from graph.records import CREDENTIAL, HEAD, SNAPSHOT
from graph.schema import EDGES
from graph.secret import Secret, outside_secret, unsealed
from graph.shapes import Shape
from graph.stores import Transaction, has_idle_embedded_store
from graph.stores.base import SHAPES, has_data
from graph.whole import KEPT, Tables

_MANIFEST = "vouch.json"
_SNAPSHOT = "snapshot/"


@dataclass(frozen=True)
class Backup:
    tables: Tables
    key: bytes  # that contacts and tombstones are hashed with
    snapshot: dict[str, bytes]  # the files of the one that was being served, if any


def write_backup(backup: Backup, path: Path) -> None:
    """Whole or not at all, and readable by its owner alone."""
    if path.is_dir() or (path.exists() and not _is_backup(path)):
        raise InvalidInput(f"{path} exists and is not a backup. Name another file.")
    manifest = {"format": migrations.current_format(), "key": backup.key.hex()}
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        (draft := Path(folder, "backup")).touch(0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_MANIFEST, orjson.dumps(manifest))
                for shape, rows in backup.tables.items():
                    rows.write_parquet(packed := io.BytesIO())
                    archive.writestr(f"{shape}.parquet", packed.getbuffer())
                for name, data in backup.snapshot.items():
                    archive.writestr(_SNAPSHOT + name, data)
            file.flush()
            fsync(file.fileno())
        draft.replace(path)


def read_backup(path: Path) -> Backup:
    """Every part is checked before anything is restored."""
    if path.exists() and not _is_backup(path):
        raise InvalidInput(f"{path.name} is not a backup made by `vouch backup`, or is cut short.")
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > max(MAX_BYTES, 10 * path.stat().st_size):
                raise InvalidInput(f"{path.name} unpacks to far more than a backup would.")
            manifest = orjson.loads(archive.read(_MANIFEST))
            older = migrations.is_due(manifest["format"], path.name)
            names = archive.namelist()
            tables = {
                shape: pl.read_parquet(archive.read(f"{shape}.parquet"))
                for shape in KEPT
                if not older or f"{shape}.parquet" in names
            }
            snapshot = {Path(n).name: archive.read(n) for n in names if n.startswith(_SNAPSHOT)}
            tables = {s: rows.cast(pl.Schema(s.schema(rows.columns))) for s, rows in tables.items()}
            return Backup(tables, bytes.fromhex(manifest["key"]), snapshot)
    except (zipfile.BadZipFile, KeyError, ValueError, pl.exceptions.PolarsError) as error:
        raise InvalidInput(f"{path.name} is damaged: {error}.") from None


def restore(site: Installation, backup: Backup, progress: Callable[[int], None]) -> None:
    """Into a store that has no data. Its own keys are kept, beside those of the backup.

    Until it ends the store refuses everything else; if it is cut short, run it again.
    """
    if has_idle_embedded_store(site.settings):
        raise InvalidInput(
            f"{site.settings.home} holds an embedded store, which later erasures would not reach. "
            "Set VOUCH_HOME to a new folder, and delete the old one when the move is done."
        )
    store = site.store
    store.prepare()
    store.run(partial(_begin, site, backup), write=True)
    for shape in reversed(SHAPES):  # what an earlier attempt left
        if shape not in (HEAD, CREDENTIAL):
            keys = store.run(partial(_keys, shape), write=False)
            for batch in keys.iter_slices(store.batch_rows if shape in EDGES else 10**9):
                store.run(partial(_delete, shape, batch), write=True)
    for shape, rows in backup.tables.items():
        for batch in rows.iter_slices(store.batch_rows):
            if shape not in (HEAD, SNAPSHOT):
                store.run(partial(_upsert, shape, batch), write=True)
            progress(batch.height)

    def finish(tx: Transaction) -> None:
        tx.upsert(HEAD, backup.tables[HEAD].drop("sealed", "snapshot", "restoring"))
        tx.set_head(restoring=None, snapshot=None)
        migrations.migrate(tx)

    store.run(finish, write=True)
    site.check_secret()


def _begin(site: Installation, backup: Backup, tx: Transaction) -> None:
    head = tx.head()
    if has_data(head) and not head["restoring"]:
        raise InvalidInput(
            f"{site.store.name} holds data. Restore into a new VOUCH_HOME or an empty Neo4j."
        )
    outside = outside_secret(site.settings)
    if head["sealed"]:
        old, new = unsealed(site.settings, site.store.name, head["sealed"]), Secret(backup.key)
        for id, sealed in tx.scan(CREDENTIAL).rows():
            tx.put(CREDENTIAL, id=id, sealed=new.seal(old.unseal(sealed)))
    tx.set_head(restoring=True, sealed=outside.seal(backup.key))


def _keys(shape: Shape, tx: Transaction) -> pl.DataFrame:
    return tx.scan(shape, shape.key)


def _delete(shape: Shape, keys: pl.DataFrame, tx: Transaction) -> None:
    tx.delete(shape, keys)


def _upsert(shape: Shape, rows: pl.DataFrame, tx: Transaction) -> None:
    tx.upsert(shape, rows)


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False
