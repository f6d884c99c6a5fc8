"""What people have taken up, removed, dismissed or been shown since a model was trained."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from graph.errors import Unavailable
from graph.holdings import holdings
from graph.stores import Store
from recommender.ranking.model import LATEST, Model
from recommender.ranking.query import Ints

MAX_CHANGES = 500  # for one person; past it, their holdings are read from the graph instead
MAX_READ = 50_000  # people whose holdings are kept after such a read
MAX_IGNORED = 200  # apps, the latest shown, whose impressions are counted for one person

type States = Mapping[int, str]  # an app's place in the model: `has`, `dismissed` or `free`


class History(NamedTuple):
    """As a `Query` takes them."""

    hidden: Ints
    recent: tuple[int, ...]
    dismissed: tuple[int, ...]
    ignored: Mapping[int, int]


@dataclass(slots=True)
class _Person:
    changes: States = field(default_factory=dict)  # oldest first; replaced, never changed
    overflowed: bool = False


class People:
    """With `stale`, an import has changed holdings in ways that the log does not spell out."""

    def __init__(self, store: Store, model: Model, *, stale: bool = False) -> None:
        self._store = store
        self._model = model
        self._stale = stale
        self._people: dict[str, _Person] = {}
        self._ignored: dict[str, Mapping[int, int]] = {}  # replaced, never changed
        self._read: dict[str, tuple[object, States]] = {}

    def note(self, user: str, states: Mapping[str, str]) -> None:
        person = self._people.setdefault(user, _Person())
        new = self._known(states)
        changes = {app: state for app, state in person.changes.items() if app not in new} | new
        if len(changes) > MAX_CHANGES:
            self._people[user] = _Person(overflowed=True)
        else:
            person.changes = changes

    def note_showings(self, user: str, showings: Iterable[tuple[str, bool]]) -> None:
        """An impression counts against its app, and a click wipes the count."""
        counts = dict(
            self._ignored[user] if user in self._ignored else self._model.feedback(user)[1]
        )
        for app, clicked in showings:
            if (at := self._model.app_index.get(app)) is not None:
                before = counts.pop(at, 0)
                if not clicked:
                    counts[at] = before + 1
        self._ignored[user] = dict([*counts.items()][-MAX_IGNORED:])

    def forget(self, is_erased: Callable[[str], bool]) -> None:
        self._people = {user: p for user, p in self._people.items() if not is_erased(user)}
        self._ignored = {user: n for user, n in self._ignored.items() if not is_erased(user)}
        self._read = {}

    def history(self, user: str, *, reachable: bool) -> History:
        trained = self._model.hidden(user)
        dismissed, ignored = self._model.feedback(user)
        ignored = self._ignored.get(user, ignored)
        person = self._people.get(user)
        changes: States = person.changes if person else {}
        if self._stale or (person and person.overflowed):
            changes = {**self._from_graph(user, person, reachable), **changes}
        if not changes:
            return History(trained, (), dismissed, ignored)
        before = set(trained.tolist())
        hidden = [app for app in before | changes.keys() if changes.get(app) != "free"]
        recent = [app for app, state in changes.items() if state == "has" and app not in before]
        refused = [
            app for app, state in changes.items() if state == "dismissed" and app not in before
        ]
        return History(
            np.array(hidden, np.int32),
            tuple(recent[-LATEST:]),
            (*dismissed, *refused)[-LATEST:],
            ignored,
        )

    def _from_graph(self, user: str, person: _Person | None, reachable: bool) -> States:
        """Where the graph is away, the snapshot's knowledge has to do."""
        read_for, states = self._read.get(user, (self, {}))
        if read_for is person or not reachable:
            return states
        with suppress(Unavailable):
            held = self._store.read(lambda tx: holdings(tx, pl.DataFrame({"source": [user]})))
            rows = held.sort("target").select("target", "dismissed").rows()
            states = dict.fromkeys(self._model.hidden(user).tolist(), "free")
            states |= self._known({app: "dismissed" if gone else "has" for app, gone in rows})
            if len(self._read) >= MAX_READ:
                self._read = {}
            self._read[user] = person, states
        return states

    def _known(self, states: Mapping[str, str]) -> dict[int, str]:
        index = self._model.app_index
        return {index[app]: state for app, state in states.items() if app in index}
