"""Every app's present standing, laid out along a model's apps."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from graph.preferences import Preferences
from graph.safety import standings
from graph.stores.base import Row, Store
from recommender.ranking.model import Model, Shelf
from recommender.ranking.query import Ints
from recommender.risk.catalogue import ACCESS
from recommender.risk.levels import UNKNOWN_RISK

RISK_FACTORS = {"relaxed": 0.25, "normal": 1, "strict": 3}


def card(app: Row) -> dict[str, Any]:
    """What every list shows of an app."""
    return {
        "app": app["id"],
        "name": app["name"] or app["id"],
        "category": app["category"],
        "icon": app["icon"],
        "url": app["url"],
        "risk": {"level": app["level"], "score": app["score"], "reason": app["reason"]},
    }


class Catalogue:
    def __init__(self, store: Store, model: Model | None) -> None:
        self._store = store
        self._model = model
        self.position, self.apps = store.read(lambda tx: (tx.head()["position"], standings(tx)))
        self._has_catalogue = self.apps["listed"].any()
        self._cards: dict[int, dict[str, Any]] = {}
        self._refreshing = threading.Lock()
        size = len(model.apps) if model else 0
        self.shelf = Shelf(np.zeros(size, np.bool_), np.zeros(size, np.float32))
        self._unknown, self._low = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
        self._access = {kind: np.zeros(size, np.bool_) for kind in ACCESS}
        if model:
            order = pl.DataFrame({"id": model.apps}, {"id": pl.String}).with_row_index("at")
            self._shelve(self.apps.join(order, on="id"))

    def find(self, id: str) -> Row | None:
        apps = self.apps
        at = apps["id"].search_sorted(id)
        return apps.row(at, named=True) if at < apps.height and apps["id"][at] == id else None

    def is_public(self, id: str) -> bool:
        """That somebody has an app from outside the catalogue is not for other people to learn."""
        app = self.find(id)
        return app is not None and app["withheld"] != "not_offered"

    def is_unsafe(self, id: str) -> bool:
        app = self.find(id)
        return app is not None and app["withheld"] not in (None, "not_offered")

    def card(self, at: int) -> dict[str, Any]:
        """For an app that the shelf allows."""
        cards = self._cards
        if at not in cards:
            assert self._model
            app = self.find(self._model.apps[at])
            assert app
            cards[at] = card(app)
        return cards[at]

    def positions(self, ids: Iterable[str]) -> Ints:
        """In the model, of those apps that it knows."""
        index = self._model.app_index if self._model else {}
        return np.array([index[id] for id in ids if id in index], np.int32)

    def shelf_for(self, wishes: Preferences) -> Shelf:
        """An app without permission data cannot be shown to be safe, nor to lack any access."""
        allowed = self.shelf.allowed
        if wishes.caution == "strict":
            allowed = allowed & self._low
        if wishes.ruled_out:
            barred = [self._access[kind] for kind in wishes.barred if kind in self._access]
            allowed = allowed & ~np.any([self._unknown, *barred], axis=0)
        return Shelf(allowed, self.shelf.risk * np.float32(RISK_FACTORS[wishes.caution]))

    def refresh(self, ids: Sequence[str]) -> None:
        """Read these apps again, after a verdict or a correction."""
        with self._refreshing:
            apps = self._store.read(
                lambda tx: standings(tx, ids, has_catalogue=self._has_catalogue)
            )
            if self._model:
                at = pl.Series("at", [self._model.app_index.get(id) for id in apps["id"]], pl.Int64)
                self._shelve(apps.with_columns(at).drop_nulls("at"))
            others = self.apps.filter(~pl.col("id").is_in(apps["id"].implode()))
            self.apps = others.merge_sorted(apps, "id").rechunk()
            self._cards = {}

    def _shelve(self, apps: pl.DataFrame) -> None:
        at = apps["at"].to_numpy()
        self.shelf.allowed[at] = apps["withheld"].is_null().to_numpy()
        self.shelf.risk[at] = apps["score"].fill_null(UNKNOWN_RISK).to_numpy() / 100
        self._low[at] = (apps["level"] == "low").to_numpy()
        self._unknown[at] = apps["access"].is_null().to_numpy()
        for kind, has in self._access.items():
            has[at] = apps["access"].list.contains(kind).fill_null(False).to_numpy()
