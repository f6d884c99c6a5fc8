"""An administrator's word on an app."""

from graph import audit
from graph.errors import InvalidInput, NotFound
from graph.schema import APP
from graph.stores.base import Row, Store, Transaction


def state_of(app: Row) -> str:
    return f"{app['verdict']}/{app['permissions_digest']}"


def set_verdict(
    store: Store, app: str, verdict: str | None, actor: str, seen: str | None = None
) -> str | None:
    """Returns the verdict that the app had. `None` or "none" withdraws one.

    `seen` is the app's `state_of` as the caller saw it. If that has changed, only a block holds.
    """
    verdict = None if verdict == "none" else verdict

    def write(tx: Transaction) -> str | None:
        if (record := tx.one(APP, app)) is None:
            raise NotFound(
                f'There is no app "{app}". To block an app in advance, import it with a verdict.'
            )
        if verdict != "malicious" and seen not in (None, state_of(record)):
            raise InvalidInput(
                "Its verdict or permissions have changed since you saw it. Look again."
            )
        tx.put(APP, id=app, verdict=verdict, in_doubt=verdict is None or None)
        audit.record(tx, actor, "verdict", app, verdict or "none")
        tx.append("app", app)
        before: str | None = record["verdict"]
        return before

    return store.write(write)
