"""A worker's loop: claim a job, keep its lease alive, run it, and record how it ended."""

import atexit
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from graph.errors import Unavailable, VouchError
from graph.installation import Installation
from workers import logs
from workers.queue import MAX_ATTEMPTS, Lease, LeaseLost, claim, hand_back

WATCHED = "--watched"  # the child then logs only crashes, whose tracebacks are kept nowhere else
_LEVELS = {"succeeded": logging.INFO, "queued": logging.WARNING, "failed": logging.ERROR}
_log = logging.getLogger("vouch.jobs")


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def work(site: Installation, wake_others: Callable[[], None] = lambda: None) -> None:
    """Run jobs until none is ready."""
    name = worker_name(os.getpid())
    while lease := claim(site, name):
        wake_others()
        with logs.JOB_ID.set(lease.id):
            try:
                _attempt(lease)
            except LeaseLost:
                _log.warning("job passed to another worker", extra={"job": lease.name})


def _attempt(lease: Lease) -> None:
    done = threading.Event()
    threading.Thread(target=_beat, args=(lease, done), daemon=True).start()
    started = time.monotonic()
    _log.info("job started", extra={"job": lease.name, "attempt": lease.attempt})
    try:
        # The learners load slowly, and must do so after a fork.
        state, detail = "succeeded", import_module(f"workers.jobs.{lease.name}").run(lease)
    except LeaseLost:
        raise
    except VouchError as error:
        again = isinstance(error, Unavailable) and lease.attempt < MAX_ATTEMPTS
        state, detail = "queued" if again else "failed", str(error)
    except Exception as error:
        _log.exception("job crashed", extra={"job": lease.name})
        state, detail = "failed", f"{type(error).__name__}: {error}"
    finally:
        done.set()
    if state == "queued":
        lease.update(state=state, detail=detail)
    else:
        lease.end(state, detail)
    seconds = round(time.monotonic() - started, 2)
    facts = {"job": lease.name, "seconds": seconds, "detail": detail}
    _log.log(_LEVELS[state], f"job {state}", extra=facts)


def _beat(lease: Lease, done: threading.Event) -> None:
    while not done.wait(lease.site.settings.job_lease_seconds / 5):
        with suppress(VouchError):  # if the lease lapses meanwhile, the job's next write fails
            lease.update()


def _main() -> None:
    """The child process that runs jobs where there is no Celery."""
    gc.set_threshold(50_000)  # by default, collecting takes a fifth of the learners' loading
    atexit.register(gc.freeze)  # and half a second as the process ends, for which `train` waits
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Installation() as site, suppress(Unavailable):
        logs.configure(site.settings.log_level)
        if WATCHED in sys.argv:
            _log.addFilter(lambda record: bool(record.exc_info))
        try:
            work(site)
        except KeyboardInterrupt:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            hand_back(site, worker_name(os.getpid()))


if __name__ == "__main__":
    _main()
