"""Job records in the graph: which are waiting, who holds which, and how each ended.

The records are the truth. A Celery message only wakes a worker, so none can be lost or repeated
to any effect.
"""

import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from graph.errors import VouchError
from graph.installation import Installation
from graph.records import JOB
from graph.stores.base import Row, Store, Transaction

# Each job of a run, and those that must have ended before it starts.
JOBS = {
    "upkeep": (),
    "search": ("upkeep",),
    "segments": ("upkeep",),
    "classification": ("search", "segments"),
    "risk": ("classification",),
    "ranking": ("risk",),
    "affinity": ("classification",),
    "habits": ("upkeep",),
}
EVALUATING = "evaluation"  # a run of one job, which waits for no other
HELD = "Not published."  # begins the detail of a ranking job whose model was clearly worse
WARNING = "Warning: "  # in the detail of a job that succeeded, it begins what the job did without
MAX_ATTEMPTS = 3
KEPT_RUNS = 100
ACTIVE = pl.col("state").is_in(["queued", "running"])
TRAINING = pl.col("name") != EVALUATING


class LeaseLost(VouchError):
    """The job was given to another worker, or dropped."""


@dataclass(frozen=True)
class Lease:
    """One attempt at a job. It writes through `write`, which fails once it has been replaced."""

    site: Installation
    id: str
    name: str
    attempt: int
    forced: bool = False

    def write[T](self, work: Callable[[Transaction], T]) -> T:
        def fenced(tx: Transaction) -> T:
            job = tx.one(JOB, self.id)
            if job is None or (job["state"], job["attempts"]) != ("running", self.attempt):
                raise LeaseLost(f"The job {self.id} has passed to another worker.")
            return work(tx)

        return self.site.store.write(fenced)

    def update(self, **values: object) -> None:
        self.write(lambda tx: tx.put(JOB, id=self.id, heartbeat=datetime.now(UTC), **values))

    def end(self, state: str, detail: str) -> None:
        self.update(state=state, detail=detail, finished=datetime.now(UTC))


def read_jobs(tx: Transaction) -> pl.DataFrame:
    """Oldest run first."""
    order = pl.col("name").replace_strict(list(JOBS), list(range(len(JOBS))), default=-1)
    return tx.scan(JOB).sort("position", "run", order)


def last_ended(jobs: pl.DataFrame) -> pl.DataFrame:
    """Of `read_jobs`, the latest of each training job that has succeeded or failed."""
    return jobs.filter(~ACTIVE, TRAINING).unique("name", keep="last", maintain_order=True)


def request_run(store: Store, names: Collection[str] = JOBS, *, forced: bool = False) -> str:
    return store.write(lambda tx: queue_run(tx, names, forced=forced))


def queue_run(tx: Transaction, names: Collection[str] = JOBS, *, forced: bool = False) -> str:
    """Queue these jobs and return the run's id. A like run that has not begun is joined instead."""
    jobs, head = read_jobs(tx), tx.head()
    waiting = jobs.filter(
        (pl.col("attempts").max() == 0).over("run"), pl.col("name").is_in([*names])
    )
    run: str = waiting["run"][0] if waiting.height else uuid.uuid7().hex
    new = {"run": run, "state": "queued", "attempts": 0, "queued": datetime.now(UTC)}
    new["forced"] = forced or waiting["forced"].any()
    new |= {count: head[count] for count in ("position", "changes", "imports")}
    tx.upsert(JOB, JOB.frame({"id": f"{run}-{name}", "name": name, **new} for name in names))
    tx.remove(JOB, "id", jobs.head(-KEPT_RUNS * len(JOBS))["id"])
    return run


def runnable(jobs: pl.DataFrame) -> list[Row]:
    """Two jobs of one name never run together, nor out of turn, so results land in order."""
    active = jobs.filter(ACTIVE).to_dicts()
    unfinished = {(job["run"], job["name"]) for job in active}
    busy = {job["name"] for job in active if job["state"] == "running"}
    ready = []
    for job in active:
        earlier = {(job["run"], name) for name in JOBS.get(job["name"], ())}
        if job["name"] not in busy and unfinished.isdisjoint(earlier):
            ready.append(job)
        busy.add(job["name"])
    return ready


def claim(site: Installation, worker: str) -> Lease | None:
    def write(tx: Transaction) -> Lease | None:
        for job in runnable(read_jobs(tx)):
            now, attempt = datetime.now(UTC), job["attempts"] + 1
            times = {"started": now, "heartbeat": now}
            tx.put(JOB, id=job["id"], state="running", attempts=attempt, worker=worker, **times)
            return Lease(site, job["id"], job["name"], attempt, bool(job["forced"]))
        return None

    return site.store.write(write)


def hand_back(site: Installation, worker: str) -> None:
    """Queue again the job of a worker that was told to stop, which is no fault of the job."""

    def write(tx: Transaction) -> None:
        for id in tx.scan(JOB).filter(state="running", worker=worker)["id"]:
            tx.put(JOB, id=id, state="queued", detail="Its worker was stopped; it will run again.")

    site.store.write(write)


def reclaim(site: Installation, worker: str = "", cause: str = "Its worker fell silent") -> None:
    """Queue again the jobs of this worker, and of any whose heartbeat has stopped."""

    def lost(tx: Transaction) -> pl.DataFrame:
        limit = datetime.now(UTC) - timedelta(seconds=site.settings.job_lease_seconds)
        gone = (pl.col("heartbeat") < limit) | (pl.col("worker") == worker)
        return tx.scan(JOB).filter(gone, state="running")

    def write(tx: Transaction) -> None:
        for id, attempts in lost(tx).select("id", "attempts").rows():
            if attempts < MAX_ATTEMPTS:
                tx.put(JOB, id=id, state="queued", detail=f"{cause}; it will run again.")
            else:
                detail = f"{cause}, on attempt {attempts}. Is the machine short of memory?"
                tx.put(JOB, id=id, state="failed", detail=detail, finished=datetime.now(UTC))

    if site.store.read(lost).height:
        site.store.write(write)
