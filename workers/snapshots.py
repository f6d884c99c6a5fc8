"""Snapshots: a model's arrays and JSON in a folder, and the record that says which to serve."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
import orjson
import polars as pl

from graph import audit
from graph.errors import InvalidInput, Unavailable, VouchError
from graph.installation import Installation
from graph.records import LOG, SNAPSHOT
from graph.stores.base import Row, Transaction
from recommender.ranking.model import Model
from workers.queue import Lease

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
    with tempfile.TemporaryDirectory(prefix="vouch-") as draft:
        for name, array in model.arrays().items():
            np.save(Path(draft, f"{name}.npy"), array, allow_pickle=False)
        meta = {"model": model.meta(), "timezones": timezones}
        Path(draft, _META).write_bytes(orjson.dumps(meta, option=orjson.OPT_SERIALIZE_NUMPY))
        record = upload(site, Path(draft), position)

    def write(tx: Transaction) -> list[str]:
        tx.put(SNAPSHOT, **record)
        serve(tx, record["id"])
        return _retire(tx)

    kept = lease.write(write)
    files, root = _place(site)
    for path in files.glob(f"{root}/{_prefix(site)}*"):
        # A later one is that of a worker which took over while this one was held up.
        if (name := path.rpartition("/")[2]) not in kept and name < record["id"]:
            files.rm(path, recursive=True)
    clear_cache(site, kept)


def upload(site: Installation, folder: Path, position: int) -> Row:
    """Copy a snapshot's files to where snapshots live, and return the record for them."""
    id = f"{_prefix(site)}{uuid.uuid7().hex}"
    files, root = _place(site)
    try:
        files.makedirs(f"{root}/{id}", exist_ok=True)
        for path in folder.iterdir():
            with path.open("rb") as source, files.open(f"{root}/{id}/{path.name}", "wb") as copy:
                shutil.copyfileobj(source, copy, 2**23)
                if files.local_file:
                    copy.flush()
                    os.fsync(copy.fileno())
    except Exception as error:
        with suppress(Exception):
            files.rm(f"{root}/{id}", recursive=True)
        raise Unavailable(f"The snapshot cannot be written to {root}: {error}") from error
    checksums = orjson.dumps(_checksums(folder)).decode()
    return {"id": id, "position": position, "published": datetime.now(UTC), "checksums": checksums}


def fetch(site: Installation, record: Row) -> Path:
    """A folder on this machine that holds the snapshot's files, checked."""
    files, root = _place(site)
    expected = orjson.loads(record["checksums"])
    folder = Path(root, record["id"])
    if not files.local_file:
        folder = site.settings.folder("cache") / folder.name
        if _checksums(folder) == expected:
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as draft:
            try:
                for name in expected:
                    files.get_file(f"{root}/{record['id']}/{name}", f"{draft}/files/{name}")
            except FileNotFoundError:
                raise Damaged(f"The snapshot {record['id']} is missing from {root}.") from None
            except Exception as error:
                raise Unavailable(f"The snapshots at {root} cannot be read: {error}") from error
            with suppress(OSError):  # another process fetched it first
                Path(draft, "files").rename(folder)
    if _checksums(folder) != expected:
        raise Damaged(f"The snapshot {record['id']} in {root} is damaged or missing.")
    return folder


def load(site: Installation, record: Row) -> Snapshot:
    folder = fetch(site, record)
    arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
    meta = orjson.loads((folder / _META).read_bytes())
    model = Model.load(arrays, meta["model"])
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
    for folder in (site.settings.home / "cache").glob("[!.]*"):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def serve(tx: Transaction, id: str) -> None:
    tx.set_head(snapshot=id)
    tx.append("snapshot")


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
