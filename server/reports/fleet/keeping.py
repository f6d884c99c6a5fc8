"""A server keeps its last survey, and reads again only the people whom events have touched."""

import threading
from weakref import WeakKeyDictionary

import polars as pl

from graph.records import LOG
from graph.stores import Store, Transaction
from server.reports.fleet.survey import Fleet, require_user, survey

_MAX_ENTRIES = 20_000  # further behind than this, it is quicker to read everybody
_PERSONAL = {"events", "preferences", "expiry", "keys", "snapshot"}  # they change no app's risk

_kept: WeakKeyDictionary[Store, tuple[int, str | None, Fleet]] = WeakKeyDictionary()
_surveying = threading.Lock()


def current_fleet(store: Store, user: str | None = None, device: str | None = None) -> Fleet:
    """As the store has it now: everybody's devices, one person's, or one of those."""
    if user:
        require_user(store, user)
    fleet = survey(store, [user]) if user else _everybody(store)
    return fleet if device is None else fleet.only(pl.col("device") == device)


def _everybody(store: Store) -> Fleet:
    with _surveying:
        head, users = store.head(), None
        position, sealed, fleet = _kept.pop(store, (0, None, None))
        if fleet and sealed == head["sealed"]:  # which a restore changes
            users = store.read(lambda tx: _touched(tx, position, head["position"]))
        if fleet is None or users is None:
            fleet = survey(store)
        elif users:
            fleet = survey(store, users, fleet.only(~pl.col("user").is_in(users)))
        _kept[store] = head["position"], head["sealed"], fleet
        return fleet


def _touched(tx: Transaction, after: int, last: int) -> list[str] | None:
    """Whom these log entries name, or None if they may have changed more than that."""
    if not 0 <= last - after <= _MAX_ENTRIES:
        return None
    entries = tx.find(LOG, "id", range(after + 1, last + 1), ("kind", "users"))
    if entries.height < last - after or not set(entries["kind"]) <= _PERSONAL:
        return None
    return entries["users"].explode(empty_as_null=False).drop_nulls().unique().to_list()
