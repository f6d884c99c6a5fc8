"""How cautious a person is, and the kinds of access that they rule out."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from graph.errors import InvalidInput, NotFound
from graph.installation import Installation
from graph.schema import USER
from graph.stores import Transaction
from graph.stores.base import Ids
from graph.tables import CAUTIONS
from graph.writes.people import meet_users

# Whoever rules out a kind of access would not accept more of the same under another name.
_STRONGER = {
    "location": ("precise_location", "background_location"),
    "camera": ("eavesdrop",),
    "microphone": ("eavesdrop",),
    "storage": ("all_files",),
    "install": ("install_silently",),
    "share_screen": ("watch_screen",),
}


@dataclass(frozen=True)
class Preferences:
    caution: str = "normal"
    ruled_out: tuple[str, ...] = ()

    @property
    def barred(self) -> set[str]:
        """The kinds that are ruled out, and their stronger forms."""
        return {each for kind in self.ruled_out for each in (kind, *_STRONGER.get(kind, ()))}


def preferences(tx: Transaction, users: Ids | None = None) -> dict[str, Preferences]:
    """Of these people or everyone, leaving out those who have set nothing."""
    columns = ("id", "caution", "ruled_out")
    rows = tx.scan(USER, columns) if users is None else tx.find(USER, "id", users, columns)
    rows = rows.filter(pl.any_horizontal(pl.exclude("id").is_not_null()))
    return {id: Preferences(how or "normal", tuple(out or ())) for id, how, out in rows.rows()}


def set_preferences(
    site: Installation,
    user: str,
    caution: str | None = None,
    ruled_out: Iterable[str] | None = None,
) -> Preferences:
    """None leaves a setting as it is. A person whom Vouch has not met is created.

    The log entry's data is {user: {"caution", "ruled_out"}}, as they now stand.
    """
    if caution not in (None, *CAUTIONS):
        raise InvalidInput(f"caution must be one of {', '.join(CAUTIONS)}.")
    changes: dict[str, object] = {} if caution is None else {"caution": caution}
    if ruled_out is not None:
        changes["ruled_out"] = sorted(set(ruled_out)) or None
    _ = site.secret  # made in a transaction of its own

    def write(tx: Transaction) -> Preferences:
        if meet_users(site, tx, pl.Series([user])):
            raise NotFound("There is no such user.")
        tx.put(USER, id=user, **changes)
        now = preferences(tx, [user]).get(user, Preferences())
        tx.append("preferences", {user: now}, users=[user], changes=1)
        return now

    return site.store.write(write)
