"""Running work in a process that can be killed: JSON goes in, and JSON or an error comes out."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any, NoReturn

from graph import children
from graph.children import Limit
from graph.cypher import limits
from graph.errors import InvalidInput, Unavailable, VouchError

_ERRORS = {kind.__name__: kind for kind in (InvalidInput, Unavailable)}
_REPLYING = threading.Lock()


def command(module: str) -> list[str]:
    return children.command(f"graph.cypher.{module}")


def ask(module: str, request: Mapping[str, Any], lock: IO[bytes] | None = None) -> Any:
    """The reply of a module that calls `serve`. The child takes over `lock`, to free it early."""
    done = children.run_watched(
        command(module),
        json.dumps({**request, "inherited": [lock.fileno()] if lock else []}).encode(),
        Limit(limits.SECONDS, limits.too_slow),
        Limit(limits.PROCESS_BYTES, partial(limits.too_hungry, limits.PROCESS_BYTES)),
        lock=lock,
    )
    return _read_reply(done.stdout, done.stderr, done.returncode)


def serve(work: Callable[[dict[str, Any]], Any]) -> NoReturn:
    signal.alarm(int(limits.SECONDS) + 5)  # in case the parent is killed
    try:
        _exit_with({"reply": work(json.load(sys.stdin.buffer))})
    except VouchError as error:
        fail(error)
    except RecursionError:
        fail(limits.too_deep())


def fail(error: VouchError) -> NoReturn:
    """End the child, from any of its threads."""
    _exit_with({"error": type(error).__name__, "message": str(error)})


def _exit_with(message: Mapping[str, Any]) -> NoReturn:
    with _REPLYING:
        print(json.dumps(message), flush=True)
        os._exit(0)


def _read_reply(output: bytes, errors: bytes, status: int) -> Any:
    if -status in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        raise Unavailable("The query's process was stopped from outside. Ask again.")
    if status < 0:
        raise InvalidInput(
            f"The query crashed the engine ({signal.strsignal(-status)}). Write it another way."
        )
    if status:
        raise RuntimeError(f"The query's process failed:\n{errors.decode(errors='replace')}")
    message = json.loads(output.splitlines()[0])
    if "error" in message:
        raise _ERRORS[message["error"]](message["message"])
    return message["reply"]
