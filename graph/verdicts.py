"""An administrator's word on an app."""

from graph import audit
from graph.errors import InvalidInput, NotFound
from graph.schema import APP
from graph.stores import Store, Transaction


def set_verdict(
    store: Store, app: str, verdict: str | None, actor: str, seen: str | None = None
) -> str | None:
    """Returns the verdict that the app had. `None` or "none" withdraws one.

    A benign verdict lapses when the app's permissions change, and is refused if they are no longer
    those whose digest was `seen`.
    """
    verdict = None if verdict == "none" else verdict

    def write(tx: Transaction) -> str | None:
        if (record := tx.one(APP, app)) is None:
            raise NotFound(
                f'There is no app "{app}". To block an app in advance, import it with a verdict.'
            )
        if verdict == "benign" and seen not in (None, record["permissions_digest"] or ""):
            raise InvalidInput("Its permissions have changed since you saw them. Look again.")
        tx.put(APP, id=app, verdict=verdict, in_doubt=verdict is None or None)
        audit.record(tx, actor, "verdict", app, verdict or "none")
        tx.append("app", app)
        before: str | None = record["verdict"]
        return before

    return store.write(write)
