"""Where snapshots' files live: a folder or a bucket, with a checked copy on this machine."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import fsspec
import orjson
from fsspec.implementations.local import LocalFileSystem

from graph.errors import InvalidInput, Unavailable, VouchError
from graph.installation import Installation
from graph.stores.base import Row

META = "meta.json"


class Damaged(VouchError):
    """A snapshot's files are missing, or are not those that were published."""


def store(site: Installation, contents: Iterable[tuple[str, bytes]], position: int) -> Row:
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


def upload(site: Installation, folder: Path, position: int) -> Row:
    """Copy a snapshot's files to where snapshots live, and return the record for them."""
    return store(site, ((path.name, path.read_bytes()) for path in folder.iterdir()), position)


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


def probe(site: Installation) -> None:
    """Fail unless a snapshot could be written."""
    files, root = _place(site)
    try:
        files.makedirs(root, exist_ok=True)
        files.pipe_file(path := f"{root}/probe-{uuid.uuid4().hex}", b"probe")
        files.rm_file(path)
    except Exception as error:
        raise Unavailable(f"Snapshots cannot be written to {root}: {error}") from error


def discard(site: Installation, id: str) -> None:
    files, root = _place(site)
    with suppress(OSError):
        files.rm(f"{root}/{id}", recursive=True)


def sweep(site: Installation, kept: list[str], published: str) -> None:
    """One after `published` is that of a worker which took over while this one was held up."""
    files, root = _place(site)
    for path in files.glob(f"{root}/{_prefix(site)}*"):
        if (name := path.rpartition("/")[2]) not in kept and name < published:
            files.rm(path, recursive=True)
    clear_cache(site, kept)


def clear_cache(site: Installation, kept: list[str]) -> None:
    """One that is newer than all of these is left, since another process may be loading it."""
    newest = max((id.partition("-")[2] for id in kept), default="")
    for folder in (site.settings.home / "cache").glob("*"):
        if folder.stem not in kept and folder.stem.partition("-")[2] < newest:
            shutil.rmtree(folder, ignore_errors=True)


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
    for path in (*folder.glob("*.npy"), *folder.glob(META)):
        with path.open("rb") as file:
            checksums[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
