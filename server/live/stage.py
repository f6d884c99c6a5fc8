"""A snapshot, with everything that the log has said since laid over it."""

from graph.app_lists import app_lists
from graph.installation import Installation
from graph.keys import Key, list_keys
from graph.preferences import Preferences, preferences
from graph.records import TOMBSTONE
from graph.schema import USER
from graph.stores.base import Entry, refuse_during_restore
from graph.writes.people import tombstone
from server.live.catalogue import Catalogue
from server.live.people import People
from server.live.rulebooks import Rulebooks
from workers.snapshots import Snapshot

MAX_REPLAY = 50_000  # entries; further behind than this, it is quicker to ask the graph
_HOLDINGS = {"installs", "usage", "feedback"}


class Stage:
    """`catch_up` applies the changes that are quick. The others leave it `outdated`."""

    def __init__(self, site: Installation, snapshot: Snapshot | None) -> None:
        self._site = site
        self.snapshot = snapshot
        self.catalogue = Catalogue(site.store, snapshot.model if snapshot else None)
        self.position: int = snapshot.position if snapshot else self.catalogue.position
        self.people = People(site.store, snapshot.model) if snapshot else None
        self.rulebooks = Rulebooks(site)
        self.outdated = False
        self._erased: frozenset[str] = frozenset()
        self._erased_at = self.position
        self._sealed = site.store.head()["sealed"]
        self.preferences = site.store.read(preferences)
        self._read_keys()
        self._read_lists()

    def is_erased(self, user: str) -> bool:
        """Whether the snapshot's knowledge of this person may not be used."""
        return bool(self._erased) and tombstone(self._site, USER, user) in self._erased

    def catch_up(self) -> None:
        while True:
            head, entries = self._site.store.read(lambda tx: (tx.head(), tx.log(self.position)))
            refuse_during_restore(head)
            if head["sealed"] != self._sealed or head["position"] < self.position:
                self.outdated = True  # a restore has replaced the store's content
                return
            if head["erased_at"] > self._erased_at:
                self._read_tombstones(head["erased_at"])
            behind = head["position"] - self.position
            if behind <= 0:
                return
            if behind > MAX_REPLAY or not entries or entries[0].position > self.position + 1:
                self._skip_to(head["position"])
                return
            self._apply(entries)
            if self.position >= head["position"]:
                return

    def _apply(self, entries: list[Entry]) -> None:
        unseen = [entry for entry in entries if entry.position > self.catalogue.position]
        kinds = {entry.kind for entry in unseen}
        if "app" in kinds:
            self.catalogue.refresh([entry.data for entry in unseen if entry.kind == "app"])
        if "keys" in kinds:
            self._read_keys()
        if "lists" in kinds:
            self._read_lists()
        for entry in (entry for entry in unseen if entry.kind == "preferences"):
            for user, now in entry.data.items():
                self.preferences[user] = Preferences(now["caution"], tuple(now["ruled_out"]))
        if "rules" in kinds:
            self.rulebooks.note_edits(u for e in unseen if e.kind == "rules" for u in e.data)
        for entry in entries:
            if entry.kind == "events" and self.people:
                for user, states in entry.data.items():
                    self.people.note(user, states)
            elif entry.kind == "shown" and self.people:
                for user, showings in entry.data.items():
                    self.people.note_showings(user, showings)
            elif entry.kind == "import" and _HOLDINGS.intersection(entry.data):
                self._distrust_holdings()
        self.outdated |= bool(kinds & {"import", "apps", "snapshot", "habits"})
        self.position = entries[-1].position

    def _skip_to(self, position: int) -> None:
        self._read_keys()
        self._distrust_holdings()
        self.outdated |= position > self.catalogue.position
        self.position = position

    def _distrust_holdings(self) -> None:
        if self.snapshot:
            self.people = People(self._site.store, self.snapshot.model, stale=True)

    def _read_keys(self) -> None:
        keys = list_keys(self._site)
        self.keys: dict[str, Key] = {key.digest: key for key in keys}
        self.roles: dict[str, str] = {key.id: key.role for key in keys}

    def _read_lists(self) -> None:
        named = self._site.store.read(app_lists)
        self.app_lists = {name: self.catalogue.positions(apps) for name, apps in named.items()}

    def _read_tombstones(self, erased_at: int) -> None:
        self._erased = frozenset(self._site.store.scan(TOMBSTONE)["id"])
        self._erased_at = erased_at
        self.preferences = {u: p for u, p in self.preferences.items() if not self.is_erased(u)}
        self.rulebooks.forget()
        if self.people:
            self.people.forget(self.is_erased)
