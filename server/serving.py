"""The production server: granian's processes, and beside them a scheduler if there is no beat."""

import logging
import multiprocessing
import os
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from graph.errors import InvalidInput, Unavailable
from graph.installation import Installation
from workers import logs
from workers.dispatch import Dispatcher
from workers.queue import read_jobs
from workers.schedule import tick

if TYPE_CHECKING:
    from flask import Flask

_THREADS = 4
_GRACE_SECONDS = 20
_log = logging.getLogger("vouch.server")


def check_port(host: str, port: int) -> None:
    """Granian would share a port with another server without a word."""
    try:
        family = socket.getaddrinfo(host, port)[0][0]
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InvalidInput(f"Cannot listen on {host}:{port}: {cause}.") from None


def serve(site: Installation, host: str, port: int, workers: int) -> None:
    """Until SIGTERM or SIGINT, after which the requests in hand are finished."""
    logs.configure(site.settings.log_level)
    check_port(host, port)
    with suppress(Unavailable):  # a store that is away may come back, but a wrong secret will not
        site.check_secret()
    configuration = logs.configuration(site.settings.log_level)
    configuration["loggers"] |= {"_granian": {}, "granian.access": {}}
    server = Granian(
        f"{__name__}:application",
        address=str(socket.getaddrinfo(host, port)[0][4][0]),
        port=port,
        interface=Interfaces.WSGI,
        factory=True,
        workers=workers,
        blocking_threads=_THREADS,
        backpressure=1024,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=_GRACE_SECONDS,
        websockets=False,
        log_level=LogLevels.warning,
        log_dictconfig=configuration,
    )
    stop = threading.Event()
    scheduler = threading.Thread(target=_schedule, args=(site, stop))
    # The counters are mapped files. On a full disk, touching one would kill the process.
    memory = "/dev/shm" if sys.platform == "linux" else None
    with tempfile.TemporaryDirectory(prefix="vouch-metrics-", dir=memory) as counters:
        os.environ |= site.settings.environment() | {"PROMETHEUS_MULTIPROC_DIR": counters}
        _log.info("serving", extra={"host": host, "port": port, "workers": workers})
        scheduler.start()
        try:
            server.serve()
        finally:
            stop.set()
            scheduler.join()
    _log.info("stopped")


def application() -> Flask:
    """Made in each of granian's processes."""
    from server.app import create_app
    from server.live.follower import Follower

    threading.Thread(target=_die_with_parent, daemon=True).start()
    logging.captureWarnings(True)
    live = Follower(Installation())
    live.start()
    return create_app(live)


def _die_with_parent() -> None:
    """An orphan would hold the port, and keep the server from starting again."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _schedule(site: Installation, stop: threading.Event) -> None:
    if site.settings.redis_url:
        return
    dispatcher = Dispatcher(site, site.settings.log_level)
    while not stop.wait(1):
        try:
            tick(site)
            dispatcher.nudge(site.store.read(read_jobs))
        except Unavailable:
            continue  # the serving processes report it
        except Exception:
            _log.exception("scheduling failed")
    with suppress(Unavailable):
        dispatcher.stop()
