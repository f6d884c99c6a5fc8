"""LadybugDB's throwaway copy of the embedded store: when it is made again, and when it goes."""

import fcntl
import hashlib
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from graph.cypher import child
from graph.errors import Unavailable

if TYPE_CHECKING:
    from graph.installation import Installation
    from graph.stores import Transaction

FILE = "graph.ladybug"


def discard_copy(site: Installation) -> None:
    """Waits for a copy that is being made, since it may have been read before an erasure."""
    with _locked(site) as (folder, _):
        _remove(folder)


@contextmanager
def fresh_copy(site: Installation) -> Iterator[tuple[Path, IO[bytes]]]:
    """A copy with every change made before this call, and the lock that keeps it in place."""
    asked = time.time_ns()
    with _locked(site) as (folder, lock):
        started, version = time.time_ns(), site.store.read(_version)
        if not _is_current(folder, version, range(asked, started)):
            _remove(folder)
            folder.mkdir(mode=0o700)
            _build(site, folder, lock)
            (folder / "version").write_text(f"{started} {version or 'changing'}")
        yield folder / FILE, lock


@contextmanager
def _locked(site: Installation) -> Iterator[tuple[Path, IO[bytes]]]:
    home = site.settings.folder("cypher")
    with (home / "copy.lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield home / "copy", lock


def _version(tx: Transaction) -> str | None:
    """Differs whenever the graph does. None while a job runs, as its writes leave no trace."""
    from graph.records import IMPORT, JOB, LOG

    head, jobs = tx.head(), tx.scan(JOB).sort("id")
    if "running" in jobs["state"]:
        return None
    # The newest entry's time tells apart two histories of one length, as after a restore.
    marks = head, tx.one(LOG, head["position"]), tx.scan(IMPORT).sort("id").rows(), jobs.rows()
    return hashlib.sha256(repr(marks).encode()).hexdigest()


def _is_current(folder: Path, version: str | None, waited: range) -> bool:
    """A copy that was begun while this caller waited for the lock is new enough for it."""
    try:
        started, copied = (folder / "version").read_text().split()
    except FileNotFoundError, ValueError:
        return False
    return (folder / FILE).exists() and (copied == version or int(started) in waited)


def _build(site: Installation, folder: Path, lock: IO[bytes]) -> None:
    # The child holds the lock too, so it cannot outlive its parent and write behind an erasure.
    done = subprocess.run(
        [*child.command("build"), site.store.name],
        cwd=folder,
        pass_fds=[lock.fileno()],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        _remove(folder)
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise Unavailable(f"The graph could not be copied into {folder} for the query: {cause}")


def _remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
