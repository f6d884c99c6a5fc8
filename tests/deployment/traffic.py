"""A steady stream of events and reads, and the audit of what became of them."""

import itertools
import threading
import time
from collections import Counter
from contextlib import contextmanager

import httpx

from graph.activities import ID_SEPARATOR, USAGE
from tests.support import eventually

APPS = ("org.example.natter", "org.example.clearskies", "org.example.morningmat")
USERS = 20
BATCH = 3
_PAUSE_SECONDS = 0.25
NO_ANSWER = "no answer"


class Traffic:
    """Each writer sends a batch until it is acknowledged, and never again after that."""

    def __init__(self, connect, writers=2, lull_seconds=0):
        self.acknowledged = {}  # an event's id: its user and app
        self.repeats = 0  # events of a batch that had been stored without being acknowledged
        self.torn = 0  # batches that were stored in part
        self._answers = []
        self._numbers = itertools.count()
        self._name = time.time_ns()
        self._stopped = threading.Event()
        self._lull_seconds = lull_seconds
        self._brisk = threading.Event()
        self._brisk.set()
        self._abandoned = False
        self._threads = [
            threading.Thread(target=self._repeat, args=(step, connect()), daemon=True)
            for step in (self._read, *[self._write] * writers)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, failure, *_):
        self._stopped.set()
        self._abandoned = bool(failure)
        for thread in () if failure else self._threads:
            thread.join()

    def answers(self, kind, since=0):
        """How the reads or writes that were sent since then were answered."""
        return Counter(s for k, sent, s in self._answers[:] if k == kind and sent >= since)

    def expect(self, kind, status, seconds=180):
        """Wait for this answer to a request that has yet to be sent."""
        now = time.monotonic()
        eventually(lambda: self.answers(kind, now)[status], seconds)

    @contextmanager
    def lull(self):
        """Each write waits `lull_seconds` more, which leaves the cores to what is awaited."""
        self._brisk.clear()
        try:
            yield
        finally:
            self._brisk.set()

    def _repeat(self, step, client):
        with client:
            while not self._stopped.wait(_PAUSE_SECONDS):
                step(client)

    def _read(self, client):
        self._send("read", client, "GET", "/v1/users/alice/recommendations")

    def _write(self, client):
        self._brisk.wait(self._lull_seconds)
        number = next(self._numbers)
        events = [
            {
                "id": f"{number}-{place}",
                "type": "usage",
                "user": f"{self._name}-{(number + place) % USERS}",
                "app": APPS[number % len(APPS)],
            }
            for place in range(BATCH)
        ]
        while not (answer := self._send("write", client, "POST", "/v1/events", {"events": events})):
            if self._abandoned:
                return
            time.sleep(_PAUSE_SECONDS)
        self.acknowledged |= {event["id"]: (event["user"], event["app"]) for event in events}
        self.repeats += answer["ignored"]
        self.torn += answer["stored"] not in (0, BATCH)

    def _send(self, kind, client, method, path, body=None):
        sent, status, answer = time.monotonic(), NO_ANSWER, None
        try:
            response = client.request(method, path, json=body)
            status = response.status_code
            answer = response.json() if status == 200 else None
        except httpx.TransportError:
            pass
        if kind == "read" and answer and len(answer["items"]) != 10:
            status = "short list"
        self._answers.append((kind, sent, status))
        return answer


def audit(store, expected, activity=USAGE):
    """How many of these events are missing, and how many too many are stored or counted.

    `expected` gives each event's two ends, and must be all that those users ever did.
    """
    users = sorted({user for user, _ in expected.values()})
    events, totals = store.read(
        lambda tx: (
            tx.neighbours(activity.event, users, ("id", "source", "target")),
            tx.neighbours(activity.total, users, ("source", "target", "count")),
        )
    )
    wanted = Counter(expected.values())
    found = Counter(events.drop("id").rows()), Counter({(u, app): n for u, app, n in totals.rows()})
    missing = expected.keys() - {id.partition(ID_SEPARATOR)[2] for id in events["id"]}
    return {
        "lost": max(len(missing), *((wanted - counts).total() for counts in found)),
        "counted twice": max((counts - wanted).total() for counts in found),
    }
