"""An administrator's word on an app."""

from graph import audit
from graph.errors import NotFound
from graph.schema import APP
from graph.stores import Store, Transaction


def set_verdict(store: Store, app: str, verdict: str | None, actor: str) -> None:
    """`None` withdraws a verdict. A benign one lapses when the app's permissions change."""

    def write(tx: Transaction) -> None:
        if tx.one(APP, app) is None:
            raise NotFound(
                f'There is no app "{app}". To block an app in advance, import it with a verdict.'
            )
        tx.put(APP, id=app, verdict=verdict)
        audit.record(tx, actor, "verdict", app, verdict or "none")
        tx.append("verdict", app)

    store.write(write)
