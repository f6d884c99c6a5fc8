"""The operator's named lists of apps, by which a request may allow or deny."""

from collections.abc import Iterable

from graph import audit
from graph.errors import InvalidInput, NotFound
from graph.files import as_stored
from graph.records import APP_LIST
from graph.stores import Store, Transaction

MAX_LISTS, MAX_APPS = 200, 100_000


def app_lists(tx: Transaction) -> dict[str, list[str]]:
    return {name: apps or [] for name, apps in tx.scan(APP_LIST).sort("id").rows()}


def app_list(store: Store, name: str) -> list[str]:
    return store.read(lambda tx: _existing(tx, name))


def save_app_list(store: Store, name: str, apps: Iterable[str], actor: str) -> list[str]:
    """Replaces any list of that name. It may name apps that have not been imported yet."""
    ids = sorted({*map(as_stored, apps)} - {""})
    if not 0 < len(name) <= 256 or len(ids) > MAX_APPS:
        raise InvalidInput(
            f"A list has a name of 1 to 256 characters, and up to {MAX_APPS:,} apps."
        )

    def write(tx: Transaction) -> None:
        if tx.count(APP_LIST) >= MAX_LISTS and not tx.one(APP_LIST, name):
            raise InvalidInput(f"There are {MAX_LISTS} lists already. Delete one first.")
        tx.put(APP_LIST, id=name, apps=ids)
        audit.record(tx, actor, "list saved", name, f"{len(ids):,} apps")
        tx.append("lists")

    store.write(write)
    return ids


def delete_app_list(store: Store, name: str, actor: str) -> None:
    def write(tx: Transaction) -> None:
        _existing(tx, name)
        tx.remove(APP_LIST, "id", [name])
        audit.record(tx, actor, "list deleted", name)
        tx.append("lists")

    store.write(write)


def _existing(tx: Transaction, name: str) -> list[str]:
    if (found := tx.one(APP_LIST, name)) is None:
        raise NotFound(f'There is no list of apps named "{name}".')
    return list(found["apps"] or ())
