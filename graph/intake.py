"""Batches of events that arrive while one is being stored share the next transaction.

Writers take turns across the whole installation, and a transaction costs much the same for one
event as for a hundred.
"""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from graph.errors import Unavailable
from graph.events import Batch, prepare_events, store_batches
from graph.installation import Installation
from graph.stores.turns import STUCK_SECONDS


class Intake:
    def __init__(self, site: Installation) -> None:
        self._site = site
        self._waiting: dict[Future[int], Batch] = {}
        self._storing = False
        self._change = threading.Condition()

    def store(self, events: Sequence[Mapping[str, Any]], only_for: str | None = None) -> int:
        """As `store_events`. A bad batch is refused before it joins the others."""
        batch, outcome = prepare_events(self._site, events, only_for), Future[int]()
        with self._change:
            self._waiting[outcome] = batch
            if not self._change.wait_for(
                lambda: outcome.done() or not self._storing, STUCK_SECONDS
            ):
                self._waiting.pop(outcome, None)
                raise Unavailable(f"{self._site.store.name} has finished no write for a while.")
            if outcome.done():
                return outcome.result()
            group, self._waiting, self._storing = self._waiting, {}, True
        try:
            for each, new in zip(group, store_batches(self._site, [*group.values()]), strict=True):
                each.set_result(new)
        except Exception as error:
            for each in group:
                each.set_exception(error)
        finally:
            with self._change:
                self._storing = False
                self._change.notify_all()
        return outcome.result()
