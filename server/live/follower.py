"""Following the log. Loading has a thread of its own, so that it never holds up a verdict."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from graph.errors import Unavailable, VouchError
from graph.installation import Installation
from graph.records import SNAPSHOT
from graph.stores.turns import STUCK_SECONDS
from server.live.stage import Stage
from workers import snapshot_files, snapshots
from workers.snapshot_files import Damaged
from workers.snapshots import Snapshot

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 5
_FOLLOW_SECONDS = 5
_log = logging.getLogger("vouch.follower")


class Follower:
    def __init__(self, site: Installation) -> None:
        self.site = site
        self.fault: str | None = "The server is starting."  # why the log cannot be read
        self.snapshot_fault: str | None = None
        self._stage: Stage | None = None
        self._wanted: str | None = None
        self._heard = -float("inf")
        self._retry_at = float("inf")
        self._files: dict[str, tuple[int, int]] = {}
        self._following = threading.RLock()
        self._loading = threading.Lock()
        self._stopped = threading.Event()

    @property
    def stage(self) -> Stage:
        if self._stage is None:
            raise Unavailable(self.fault)
        return self._stage

    @property
    def silence(self) -> float:
        """Seconds since the log was last read."""
        return time.monotonic() - self._heard

    @property
    def reachable(self) -> bool:
        """Requests do not wait on a store that is failing or frozen."""
        return self.fault is None and self.silence < STUCK_SECONDS

    def start(self) -> None:
        self._try(self.load)
        for step in (self.catch_up, self._load_if_due):
            threading.Thread(target=self._repeat, args=(step,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def catch_up(self) -> None:
        with self._following:
            if self._stage:
                self._stage.catch_up()
                if self.fault:
                    _log.info("following the log again")
                self._heard, self.fault = time.monotonic(), None

    def after_write(self) -> None:
        """A change applies at once on the process that took it."""
        # If the store has frozen, the request must not wait behind a read that never ends.
        if self._following.acquire(timeout=_FOLLOW_SECONDS):
            try:
                self._try(self.catch_up)
            finally:
                self._following.release()

    def load(self) -> None:
        with self._loading:
            self.site.check_secret()
            stage = Stage(self.site, self._best_snapshot())
            stage.catch_up()
            with self._following:
                stage.catch_up()
                self._stage = stage
                self._heard, self.fault = time.monotonic(), None
            # One published while the last was loading has passed unnoticed.
            stage.outdated |= self.site.store.head()["snapshot"] != self._wanted

    def _best_snapshot(self) -> Snapshot | None:
        held = self._stage.snapshot if self._stage and self._unchanged() else None
        records = self.site.store.read(snapshots.fallbacks)
        self._wanted = records[0]["id"] if records else None
        self._retry_at, fault, best = float("inf"), None, None
        for record in records:
            try:
                same = held and held.id == record["id"]
                best = held if same else snapshots.load(self.site, record)
                break
            except (Damaged, Unavailable) as error:
                fault = fault or str(error)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                if isinstance(error, Damaged) and not record["damaged"]:
                    with suppress(Unavailable):
                        snapshots.mark_damaged(self.site, record["id"])
        if fault and fault != self.snapshot_fault:
            _log.error(fault)
        self.snapshot_fault = fault
        best = best or (held if records else None)
        if best and best is not held:
            self._files = _file_states(best)
            _log.info("snapshot loaded", extra={"snapshot": best.id})
        snapshot_files.clear_cache(self.site, [record["id"] for record in records])
        return best

    def _unchanged(self) -> bool:
        """A mapped file that is overwritten changes the model. One that is deleted does not."""
        snapshot = self._stage.snapshot if self._stage else None
        return not snapshot or _file_states(snapshot).items() <= self._files.items()

    def _load_if_due(self) -> None:
        stage = self._stage
        if (
            not stage
            or stage.outdated
            or time.monotonic() > self._retry_at
            or not self._unchanged()
        ):
            self.load()
        elif stage.snapshot and len(_file_states(stage.snapshot)) < len(self._files):
            self._report_missing(stage.snapshot)

    def _report_missing(self, snapshot: Snapshot) -> None:
        """It goes on serving from memory, but a server that started now would not have it."""
        if record := self.site.store.read(lambda tx: tx.one(SNAPSHOT, snapshot.id)):
            try:
                snapshot_files.fetch(self.site, record)
            except Damaged as error:
                _log.error(str(error))
                snapshots.mark_damaged(self.site, snapshot.id)
            except Unavailable:
                return
        self._files = _file_states(snapshot)

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            self._try(step)

    def _try(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            known = isinstance(error, VouchError)
            fault = str(error) if known else "The server cannot follow the log."
            if fault != self.fault:
                _log.error(fault, exc_info=not known)
            self.fault = fault


def _file_states(snapshot: Snapshot) -> dict[str, tuple[int, int]]:
    states = {}
    for path in snapshot.folder.glob("*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            states[path.name] = status.st_size, status.st_mtime_ns
    return states
