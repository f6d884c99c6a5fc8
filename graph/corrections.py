"""An administrator's word on an app's category."""

from collections.abc import Sequence

import polars as pl

from graph import audit
from graph.errors import NotFound
from graph.schema import APP, CATEGORY, IN_CATEGORY
from graph.stores.base import Row, Store, Transaction


def given(*categories: str) -> list[Row]:
    """The labels that make these an app's categories. With none, the classifier decides."""
    return [{"target": name, "predicted": False, "confidence": 1.0} for name in categories]


def set_labels(store: Store, app: str, labels: Sequence[Row], actor: str) -> list[Row]:
    """Returns the labels that the app had: setting those again undoes the change."""

    def write(tx: Transaction) -> list[Row]:
        if tx.one(APP, app) is None:
            raise NotFound("There is no such app.")
        before = tx.neighbours(IN_CATEGORY, [app]).sort("position").drop("source", "position")
        tx.remove(IN_CATEGORY, "source", [app])
        known = tx.scan(CATEGORY)["id"].sort().to_list()
        spellings = {name.casefold(): name for name in known}
        names = [
            name if name in known else spellings.get(name.casefold(), name)
            for name in (label["target"] for label in labels)
        ]
        tx.ensure(CATEGORY, pl.Series(names, dtype=pl.String))
        for position, (name, label) in enumerate(zip(names, labels, strict=True)):
            tx.put(IN_CATEGORY, **label | {"source": app, "target": name, "position": position})
        audit.record(tx, actor, "category", app, "|".join(names) or "none")
        # Like an import, it calls for training: until then, filters by category are out of date.
        tx.set_head(imports=tx.head()["imports"] + 1)
        tx.append("app", app, changes=1)
        return before.to_dicts()

    return store.write(write)
