"""A limit on how many of a process's threads can be stuck in a write."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from graph.errors import Unavailable

# One holds the store's lock, and one is ready to take it.
_WRITERS = 2
STUCK_SECONDS = 10


class Turns:
    """A frozen store or lock holder would otherwise take every thread that the server has.

    Writers wait for as long as the queue moves. Once it has stopped, they are refused.
    """

    def __init__(self, store: str) -> None:
        self._store = store
        self._change = threading.Condition()
        self._writers = 0
        self._moved = 0.0

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._change:
            if not self._writers:
                self._moved = time.monotonic()
            while self._writers == _WRITERS:
                if (patience := self._moved + STUCK_SECONDS - time.monotonic()) <= 0:
                    raise Unavailable(f"{self._store} has finished no write for a while.")
                self._change.wait(patience)
            self._writers += 1
        try:
            yield
            self._moved = time.monotonic()
        finally:
            with self._change:
                self._writers -= 1
                self._change.notify()
