"""Checking a request, and handing it to a child process."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from threading import Semaphore
from typing import Any

import orjson
import psutil
from apiflask import HTTPError

from graph.errors import InvalidInput, Unavailable
from graph.files.any_table import read_any_records
from server.schemas.rule_tables import MAX_CELLS, MAX_COLUMNS, Applying, Learning, Mining
from server.toolkit import limits

# Learning must leave a process's other threads, and the machine's other cores, to serve lists.
_RUNNING = Semaphore(1)


def run_apart(body: Learning | Mining | Applying) -> dict[str, Any]:
    if not _RUNNING.acquire(timeout=2):
        raise HTTPError(429, "Another table is being worked on.", headers={"Retry-After": "5"})
    try:
        _check(body)
        return _ask(body)
    finally:
        _RUNNING.release()


def _check(body: Learning | Mining | Applying) -> None:
    """What can be refused without the cost of starting a process."""
    width = len({name for row in body.rows for name in row})
    if width > MAX_COLUMNS or width * len(body.rows) > MAX_CELLS:
        raise limits.passed(f"{MAX_COLUMNS} columns or {MAX_CELLS:,} cells")
    if isinstance(body, Applying):
        from workers.toolkit.applying import opened

        opened(body.saved, "saved")
    else:
        read_any_records(body.rows, "rows").require(body.target)


def _ask(body: Learning | Mining | Applying) -> dict[str, Any]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("VOUCH_")}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "server.toolkit.child", type(body).__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=inherited | {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"},
    ) as child:
        try:
            output, errors = _watched(child, body.model_dump_json().encode())
        finally:
            child.kill()
    if child.returncode == limits.REFUSED:
        raise InvalidInput(output.decode())
    if child.returncode < 0:
        raise Unavailable("The request's process was stopped from outside. Ask again.")
    if child.returncode:
        raise RuntimeError(f"The child process failed:\n{errors.decode(errors='replace')}")
    answer: dict[str, Any] = orjson.loads(output)
    return answer


def _watched(child: subprocess.Popen[bytes], unsent: bytes | None) -> tuple[bytes, bytes]:
    """From outside, since a thread in the child would wait for as long as a library has the GIL."""
    deadline = time.monotonic() + limits.SECONDS
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(unsent, 0.05)
        unsent = None
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(child.pid).memory_info().rss > limits.PROCESS_BYTES:
                raise limits.passed(f"{limits.PROCESS_BYTES >> 20:,} MB of memory")
    raise limits.passed(f"{limits.SECONDS:g} seconds")
