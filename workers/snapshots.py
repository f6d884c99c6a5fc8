"""Snapshots: a model's arrays and JSON in a folder, and the record that says which to serve."""

import hashlib
import io
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
import orjson
import polars as pl
from fsspec.implementations.local import LocalFileSystem

from graph import audit
from graph.errors import InvalidInput, Unavailable, VouchError
from graph.installation import Installation
from graph.records import LOG, SNAPSHOT
from graph.stores.base import Row, Transaction
from recommender.ranking.model import Model
from workers.queue import Lease, LeaseLost

KEPT = 3
_META = "meta.json"


class Damaged(VouchError):
    """A snapshot's files are missing, or are not those that were published."""


@dataclass(frozen=True)
class Snapshot:
    id: str
    position: int
    published: datetime
    folder: Path
    model: Model
    timezones: Mapping[str, str]


def publish(lease: Lease, position: int, model: Model, timezones: Mapping[str, str]) -> None:
    """The files are whole before the record names them, so a failure leaves the last serving."""
    site = lease.site
    record = _store(site, _contents(model, timezones), position)

    def write(tx: Transaction) -> list[str]:
        tx.put(SNAPSHOT, **record)
        serve(tx, record["id"])
        return _retire(tx)

    files, root = _place(site)
    try:
        kept = lease.write(write)
    except LeaseLost:  # it may hold someone who has been erased since
        with suppress(OSError):
            files.rm(f"{root}/{record['id']}", recursive=True)
        raise
    for path in files.glob(f"{root}/{_prefix(site)}*"):
        # A later one is that of a worker which took over while this one was held up.
        if (name := path.rpartition("/")[2]) not in kept and name < record["id"]:
            files.rm(path, recursive=True)
    clear_cache(site, kept)


def upload(site: Installation, folder: Path, position: int) -> Row:
    """Copy a snapshot's files to where snapshots live, and return the record for them."""
    return _store(site, ((path.name, path.read_bytes()) for path in folder.iterdir()), position)


def fetch(site: Installation, record: Row) -> Path:
    """A folder on this machine that holds the snapshot's files, checked."""
    files, root = _place(site)
    id, expected = record["id"], orjson.loads(record["checksums"])

    def checked(folder: Path) -> Path:
        if _checksums(folder) != expected:
            raise Damaged(f"The snapshot {id} in {root} is damaged or missing.")
        return folder

    def download() -> Path:
        # Processes share the cache, so a folder appears there whole or not at all.
        folder = Path(site.settings.folder("cache"), id)
        if folder.exists():
            with suppress(Damaged):
                return checked(folder)
            shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f"{id}.") as draft:
            (copy := Path(draft, id)).mkdir()
            for name in expected:
                with suppress(FileNotFoundError):
                    files.get_file(f"{root}/{id}/{name}", str(copy / name))
            checked(copy)
            with suppress(OSError):  # another process fetched it first
                copy.rename(folder)
        return folder

    try:
        return checked(Path(root, id)) if isinstance(files, LocalFileSystem) else download()
    except Damaged:
        raise
    except Exception as error:
        raise Unavailable(f"The snapshots at {root} cannot be read: {error}") from error


def load(site: Installation, record: Row) -> Snapshot:
    folder = fetch(site, record)
    arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
    meta = orjson.loads((folder / _META).read_bytes())
    try:
        model = Model.load(arrays, meta["model"])
    except (KeyError, TypeError, ValueError) as error:
        raise Damaged(f"The snapshot {record['id']} is from another release of Vouch.") from error
    return Snapshot(
        record["id"], record["position"], record["published"], folder, model, meta["timezones"]
    )


def history(tx: Transaction) -> pl.DataFrame:
    """Newest first, with `current` on the one to serve."""
    current = pl.col("id").eq_missing(pl.lit(tx.head()["snapshot"], pl.String))
    records = tx.scan(SNAPSHOT).sort("position", "id", descending=True)
    return records.with_columns(pl.col("damaged").fill_null(False), current=current)


def fallbacks(tx: Transaction) -> list[Row]:
    """The snapshot to serve, then the earlier ones that may stand in for it."""
    return history(tx).filter(pl.col("current").cum_max()).to_dicts()


def mark_damaged(site: Installation, id: str) -> None:
    """So that the scheduler replaces it."""

    def write(tx: Transaction) -> None:
        if tx.one(SNAPSHOT, id):
            tx.put(SNAPSHOT, id=id, damaged=True)

    site.store.write(write)


def roll_back(site: Installation, actor: str) -> str:
    """Serve the previous snapshot until the next training, and return its id."""

    def write(tx: Transaction) -> str:
        for record in fallbacks(tx)[1:]:
            if not record["damaged"] and record["position"] >= tx.head()["erased_at"]:
                serve(tx, record["id"])
                audit.record(tx, actor, "rollback", record["id"])
                return str(record["id"])
        raise InvalidInput("There is no earlier snapshot that is whole and holds no erased person.")

    return site.store.write(write)


def probe(site: Installation) -> None:
    """Fail unless a snapshot could be written."""
    files, root = _place(site)
    try:
        files.makedirs(root, exist_ok=True)
        files.pipe_file(path := f"{root}/probe-{uuid.uuid4().hex}", b"probe")
        files.rm_file(path)
    except Exception as error:
        raise Unavailable(f"Snapshots cannot be written to {root}: {error}") from error


def clear_cache(site: Installation, kept: list[str]) -> None:
    """One that is newer than all of these is left, since another process may be loading it."""
    newest = max((id.partition("-")[2] for id in kept), default="")
    for folder in (site.settings.home / "cache").glob("*"):
        if folder.stem not in kept and folder.stem.partition("-")[2] < newest:
            shutil.rmtree(folder, ignore_errors=True)


def serve(tx: Transaction, id: str) -> None:
    tx.set_head(snapshot=id)
    tx.append("snapshot")


def _contents(model: Model, timezones: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    for name, array in model.arrays().items():
        np.save(packed := io.BytesIO(), array, allow_pickle=False)
        yield f"{name}.npy", packed.getvalue()
    meta = {"model": model.meta(), "timezones": timezones}
    yield _META, orjson.dumps(meta, option=orjson.OPT_SERIALIZE_NUMPY)


def _store(site: Installation, contents: Iterable[tuple[str, bytes]], position: int) -> Row:
    """With no draft elsewhere, which a killed worker would leave out of an erasure's reach."""
    id, checksums = f"{_prefix(site)}{uuid.uuid7().hex}", {}
    files, root = _place(site)
    try:
        files.makedirs(f"{root}/{id}", exist_ok=True)
        for name, data in contents:
            checksums[name] = hashlib.sha256(data).hexdigest()
            with files.open(f"{root}/{id}/{name}", "wb") as file:
                file.write(data)
                if isinstance(files, LocalFileSystem):
                    file.flush()
                    os.fsync(file.fileno())
    except Exception as error:
        with suppress(Exception):
            files.rm(f"{root}/{id}", recursive=True)
        raise Unavailable(f"The snapshot cannot be written to {root}: {error}") from error
    listed = orjson.dumps(checksums).decode()
    return {"id": id, "position": position, "published": datetime.now(UTC), "checksums": listed}


def _retire(tx: Transaction) -> list[str]:
    """Forget old snapshots, and the log entries that only they needed. Returns those kept."""
    records = history(tx)
    sound = (pl.col("position") >= tx.head()["erased_at"]) & ~pl.col("damaged")
    kept = records.filter(pl.col("current") | sound).head(KEPT)
    tx.remove(SNAPSHOT, "id", records.join(kept, on="id", how="anti")["id"])
    entries = tx.scan(LOG, ["id"])["id"]
    tx.remove(LOG, "id", entries.filter(entries <= kept["position"].min()))
    return kept["id"].to_list()


def _place(site: Installation) -> tuple[Any, str]:
    url = site.settings.snapshots or str(site.settings.folder("snapshots"))
    try:
        files, root = fsspec.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise InvalidInput(f"VOUCH_SNAPSHOTS: {error}.") from None
    return files, root.rstrip("/")


def _prefix(site: Installation) -> str:
    """Installations that share a folder leave each other's snapshots alone."""
    _ = site.secret
    return hashlib.sha256(site.store.head()["sealed"].encode()).hexdigest()[:6] + "-"


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for path in (*folder.glob("*.npy"), *folder.glob(_META)):
        with path.open("rb") as file:
            checksums[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
