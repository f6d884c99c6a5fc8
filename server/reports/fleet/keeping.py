"""A server keeps its last survey, and reads again only the people whom events have touched."""

import threading
from weakref import WeakKeyDictionary

import polars as pl

from graph.errors import NotFound
from graph.records import LOG
from graph.stores import Store
from server.reports.fleet.survey import Fleet, require_user, rescored, survey

_MAX_ENTRIES = 20_000  # further behind than this, it is quicker to read everybody
# Kinds of entry in the log. After any other, such as an import or an erasure, all is read again.
_ABOUT_PEOPLE = {"events", "preferences", "expiry"}
_ABOUT_APPS = {"app", "apps"}
_ABOUT_NEITHER = {"keys", "snapshot"}

_kept: WeakKeyDictionary[Store, tuple[int, str | None, Fleet]] = WeakKeyDictionary()
_surveying = threading.Lock()


def current_fleet(store: Store, user: str | None = None, device: str | None = None) -> Fleet:
    """As the store has it now: everybody's devices, one person's, or one of those."""
    if user:
        require_user(store, user)
    fleet = survey(store, [user]) if user else _everybody(store)
    if device is not None:
        fleet = fleet.only(pl.col("device") == device)
        if fleet.held.is_empty():
            raise NotFound("No installs are stored for that device.")
    return fleet


def _everybody(store: Store) -> Fleet:
    with _surveying:
        head = store.head()
        position, sealed, fleet = _kept.pop(store, (0, None, None))
        if fleet and sealed == head["sealed"]:  # which a restore changes
            fleet = _caught_up(store, fleet, range(position + 1, head["position"] + 1))
        else:
            fleet = survey(store)
        _kept[store] = head["position"], head["sealed"], fleet
        return fleet


def _caught_up(store: Store, fleet: Fleet, unseen: range) -> Fleet:
    if not 0 <= unseen.stop - unseen.start <= _MAX_ENTRIES:
        return survey(store)
    entries = store.read(lambda tx: tx.find(LOG, "id", unseen, ("kind", "users")))
    kinds = set(entries["kind"])
    if entries.height < len(unseen) or not kinds <= _ABOUT_PEOPLE | _ABOUT_APPS | _ABOUT_NEITHER:
        return survey(store)
    named = entries["users"].explode(empty_as_null=False).drop_nulls().unique().to_list()
    if named:
        fleet = survey(store, named, fleet.only(~pl.col("user").is_in(named)))
    return rescored(store, fleet) if kinds & _ABOUT_APPS else fleet
