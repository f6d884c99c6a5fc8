"""Checking a request, and handing it to a child process."""

from functools import partial
from threading import Semaphore
from typing import Any

import orjson
from apiflask import HTTPError

from graph.children import Limit, command, run_watched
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
    memory = f"{limits.PROCESS_BYTES >> 20:,} MB of memory"
    child = run_watched(
        command("server.toolkit.child", type(body).__name__),
        body.model_dump_json().encode(),
        Limit(limits.SECONDS, partial(limits.passed, f"{limits.SECONDS:g} seconds")),
        Limit(limits.PROCESS_BYTES, partial(limits.passed, memory)),
        {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    if child.returncode == limits.REFUSED:
        raise InvalidInput(child.stdout.decode())
    if child.returncode < 0:
        raise Unavailable("The request's process was stopped from outside. Ask again.")
    if child.returncode:
        raise RuntimeError(f"The child process failed:\n{child.stderr.decode(errors='replace')}")
    answer: dict[str, Any] = orjson.loads(child.stdout)
    return answer
