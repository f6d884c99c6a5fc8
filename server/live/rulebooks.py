"""The rulebooks that a server process has been asked about."""

from collections.abc import Iterable
from contextlib import suppress

from graph.errors import Unavailable
from graph.installation import Installation
from graph.schema import RULE
from recommender.rules.rule import APP
from server.habits.rulebook import Rulebook, read_rulebook

MAX_KEPT = 5_000


class Rulebooks:
    def __init__(self, site: Installation) -> None:
        self._site = site
        self._kept: dict[str, Rulebook] = {}
        rules = site.store.scan(RULE, ("user", "attribute"))
        self._about_apps = set(rules.filter(attribute=APP)["user"].unique())

    def of(self, user: str) -> Rulebook:
        kept = self._kept  # a change meanwhile replaces it, so what is read here is not kept
        if (book := kept.get(user)) is None:
            book = self._site.store.read(lambda tx: read_rulebook(self._site, tx, user))
            if len(kept) >= MAX_KEPT:
                kept.clear()
            if book.known:
                kept[user] = book
        return book

    def for_lists(self, user: str, *, reachable: bool) -> Rulebook | None:
        """The graph is asked only about people with a rule for apps, and a list can do without."""
        if user in self._about_apps and (reachable or user in self._kept):
            with suppress(Unavailable):
                return self.of(user)
        return None

    def note_edits(self, users: Iterable[str]) -> None:
        self._about_apps.update(edited := set(users))
        self._kept = {user: book for user, book in [*self._kept.items()] if user not in edited}

    def forget(self) -> None:
        self._kept = {}
