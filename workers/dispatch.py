"""Getting queued jobs run: by Celery's workers if there is a Redis, else by a child process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Collection

import polars as pl

from graph.installation import Installation
from graph.settings import Settings
from workers.queue import ACTIVE, JOBS, hand_back, read_jobs, reclaim, request_run, runnable
from workers.runner import WATCHED, worker_name

_POLL_SECONDS = 0.2
_WAKE_SECONDS = 5


class Dispatcher:
    def __init__(self, site: Installation, log_level: str, *, watched: bool = False) -> None:
        """If it is `watched`, the caller tells how each job ended, and the child need not."""
        self._site = site
        self._log_level = log_level
        self._options = [WATCHED] if watched else []
        self._child: subprocess.Popen[bytes] | None = None
        self._woken = -float("inf")

    def nudge(self, jobs: pl.DataFrame) -> None:
        """See that somebody is on their way to any job that is ready."""
        if self._child and (status := self._child.poll()) is not None:
            reclaim(self._site, worker_name(self._child.pid), f"Its process ended ({status})")
            self._child = None
        if self._child or not runnable(jobs):
            return
        if not self._site.settings.redis_url:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "workers.runner", *self._options],
                env=os.environ | self._site.settings.environment(log_level=self._log_level),
            )
        elif time.monotonic() - self._woken > _WAKE_SECONDS:
            self._woken = time.monotonic()
            wake_workers(self._site.settings)

    def stop(self) -> None:
        if self._child:
            self._child.terminate()
            try:
                self._child.wait(5)
            except subprocess.TimeoutExpired:
                self._child.kill()
                self._child.wait()
            hand_back(self._site, worker_name(self._child.pid))


def wake_workers(settings: Settings) -> None:
    from workers.tasks import celery_app, wake  # Celery is slow to import

    with celery_app(settings) as app:
        wake(app)


def train(
    site: Installation,
    watch: Callable[[pl.DataFrame], None],
    names: Collection[str] = JOBS,
    *,
    forced: bool = False,
) -> pl.DataFrame:
    """Run these jobs and wait. `watch` is shown the run's jobs as they change."""
    run = request_run(site.store, names, forced=forced)
    dispatcher = Dispatcher(site, "error", watched=True)
    try:
        while True:
            jobs = site.store.read(read_jobs)
            watch(own := jobs.filter(run=run))
            if own.filter(ACTIVE).is_empty():
                return own
            dispatcher.nudge(jobs)
            reclaim(site)
            time.sleep(_POLL_SECONDS)
    finally:
        dispatcher.stop()
