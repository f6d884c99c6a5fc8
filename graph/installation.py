"""One installation of Vouch: its settings, its store and its secret."""

from functools import cached_property
from typing import Self

from graph.secret import Secret, load_secret
from graph.settings import Settings
from graph.stores import open_store


class Installation:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.from_environment()
        self.store = open_store(self.settings)

    @cached_property
    def secret(self) -> Secret:
        return load_secret(self.settings, self.store)

    def check_secret(self) -> None:
        """Read the hashing key anew: a restore brings the backup's own."""
        self.secret = load_secret(self.settings, self.store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()
