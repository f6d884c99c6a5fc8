"""Running a module in a process that is killed when it takes too long or too much memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

import psutil

from graph.errors import VouchError


class Limit(NamedTuple):
    most: float
    refusal: Callable[[], VouchError]


def command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def run_watched(
    arguments: Sequence[str],
    request: bytes,
    seconds: Limit,
    memory: Limit,
    environment: Mapping[str, str] = {},
    lock: IO[bytes] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """The child gets none of Vouch's settings. It takes over `lock`, to free it early.

    It is watched from outside, since a thread of its own would wait while a library has the GIL.
    """
    deadline, unsent = time.monotonic() + seconds.most, [request]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("VOUCH_")}
    with subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pass_fds=[lock.fileno()] if lock else [],
        env={**inherited, **environment},
    ) as child:
        try:
            if lock:
                lock.close()
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    said = child.communicate(unsent.pop() if unsent else None, 0.05)
                    return subprocess.CompletedProcess(arguments, child.returncode, *said)
                with suppress(psutil.NoSuchProcess):
                    if psutil.Process(child.pid).memory_info().rss > memory.most:
                        raise memory.refusal()
            raise seconds.refusal()
        finally:
            child.kill()
