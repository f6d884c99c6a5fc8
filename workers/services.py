"""Celery's worker and beat, as `vouch worker` and `vouch beat` run them."""

import logging
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

from celery import Celery, signals

from graph.errors import InvalidInput, Unavailable, VouchError
from graph.installation import Installation
from graph.settings import Settings
from workers import logs
from workers.pulse import pulse
from workers.queue import hand_back
from workers.runner import worker_name
from workers.tasks import celery_app, redis_client

_log = logging.getLogger("vouch.services")


def run_worker(settings: Settings) -> None:
    """On SIGTERM it hands its job back at once, since a job may outlast any grace period."""
    app = _app(settings)
    # In a child: once Polars has started its threads, it hangs in every process that is forked.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        child.submit(_check_secret, settings).result()
    signals.heartbeat_sent.connect(lambda **_: pulse(settings, "worker"), weak=False)
    signals.worker_ready.connect(lambda **_: _log.info("worker ready"), weak=False)

    worker = app.Worker(
        hostname=f"vouch-{os.getpid()}@%h",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        redirect_stdouts=False,
        # What a large job took goes back to the system. In kilobytes.
        max_memory_per_child=800_000,
    )

    def stop(*_: object) -> None:
        """In place of Celery's shutdown, which guards messages. Ours hold nothing to lose."""
        for pid in worker.pool.info["processes"] if worker.pool.active else ():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            with suppress(VouchError), Installation(settings) as site:  # else its lease lapses
                hand_back(site, worker_name(pid))
        _log.info("worker stopped")
        os._exit(0)

    def handle_signals(_: object) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)

    worker.install_platform_tweaks = handle_signals
    worker.start()


def run_beat(settings: Settings) -> None:
    app = _app(settings)
    signals.after_task_publish.connect(lambda **_: pulse(settings, "beat"), weak=False)
    _log.info("beat started")
    # The schedule's state is in the graph, so beat needs no file of its own.
    app.Beat(scheduler="celery.beat:Scheduler", quiet=True, redirect_stdouts=False).run()


def _check_secret(settings: Settings) -> None:
    with suppress(Unavailable), Installation(settings) as site:  # a store may come back
        site.check_secret()


def _app(settings: Settings) -> Celery:
    if not settings.redis_url:
        raise InvalidInput(
            "Set VOUCH_REDIS_URL. Without Redis, `vouch train` and `vouch serve` run the jobs."
        )
    with suppress(Unavailable), redis_client(settings) as client:  # Redis may come back
        client.ping()
    logs.configure(settings.log_level)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery leaves logging alone
    return celery_app(settings)
