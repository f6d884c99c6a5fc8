"""What devices hold and what has changed on them, with the risk of each version among that."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from graph.errors import NotFound
from graph.inventories import DEVICE, changes_since, differences, installed, inventories
from graph.schema import TIME, USER
from graph.stores import Store, Transaction
from graph.updates import compare
from graph.versions import installed_versions
from server.reports.versions import installed_standings

VERSION = ("app", "version")
_BATCH = 500  # people; a store's rows take far more memory than the frame that they become
_STEP = ("app", "before", "version")
_NEVER = pl.lit(None, TIME.value)


@dataclass(frozen=True)
class Fleet:
    held: pl.DataFrame  # user, device, app, version
    inventoried: pl.DataFrame  # user, device, taken
    changes: pl.DataFrame  # user, device, app, change, before, version, since, taken, difference
    versions: pl.DataFrame  # `installed_standings` of all that is held or has been removed

    def only(self, wanted: pl.Expr) -> Fleet:
        """`wanted` speaks of `user` and `device`."""
        parts = (self.held, self.inventoried, self.changes)
        held, inventoried, changes = (part.filter(wanted) for part in parts)
        return Fleet(held, inventoried, changes, self.versions)


def survey(store: Store, users: Sequence[str] | None = None, rest: Fleet | None = None) -> Fleet:
    """Of these people or everyone, added to the `rest`, whose versions are not scored again."""

    def read(tx: Transaction) -> list[tuple[pl.DataFrame, ...]]:
        ids = tx.scan(USER, ["id"])["id"].sort().to_list() if users is None else users
        starts = range(0, len(ids) or 1, _BATCH)
        return [_read(tx, ids[at : at + _BATCH]) for at in starts]

    held, inventoried, changes = map(pl.concat, zip(*store.read(read), strict=True))
    return _judged(store, held, inventoried, changes, rest)


def rescored(store: Store, fleet: Fleet) -> Fleet:
    """After a verdict or a training, which leave the devices as they were."""
    return _judged(store, fleet.held, fleet.inventoried, fleet.changes.drop("difference"))


def survey_list(store: Store, apps: pl.DataFrame, user: str | None, device: str | None) -> Fleet:
    """Of one device's (app, version), beside what is stored of it if its owner is named."""
    held = apps.select(
        pl.lit(user or "").alias("user"), pl.lit(device or "").alias("device"), *VERSION
    )
    stored, records = held.clear(), held.clear().select(*DEVICE, taken=_NEVER)
    if user:
        require_user(store, user)
        found = store.read(lambda tx: (installed(tx, [user]), inventories(tx, [user])))
        stored, records = (each.filter(device=device or "") for each in found)
        if stored.is_empty():
            names = ", ".join(f'"{name}"' for name in found[0]["device"].unique().sort().head(20))
            raise NotFound(
                f'Nothing is stored of the device "{device or ""}" to compare with. '
                f"Their devices: {names or 'none'}."
            )
    changes = (
        differences(stored, held if user else stored)
        .join(records.select(*DEVICE, since="taken"), on=DEVICE, how="left")
        .with_columns(taken=_NEVER)
    )
    return _judged(store, held, records.clear().select(*DEVICE, "taken"), changes)


def require_user(store: Store, user: str) -> None:
    """A mistyped id must not look like a person who has nothing dangerous."""
    if store.read(lambda tx: tx.one(USER, user)) is None:
        raise NotFound("There is no such user.")


def _read(tx: Transaction, users: Sequence[str]) -> tuple[pl.DataFrame, ...]:
    held, records = installed(tx, users), inventories(tx, users)
    return held, records.select(*DEVICE, "taken"), changes_since(records, held)


def _judged(
    store: Store,
    held: pl.DataFrame,
    inventoried: pl.DataFrame,
    changes: pl.DataFrame,
    rest: Fleet | None = None,
) -> Fleet:
    steps = changes.filter(change="updated").select(_STEP).unique()
    told = store.read(lambda tx: _differences(tx, steps))
    changes = changes.join(told, on=_STEP, how="left")
    removed = changes.filter(change="removed").select("app", version="before")
    met = pl.concat([held.select(VERSION).unique(), removed])
    if rest is None:
        return Fleet(held, inventoried, changes, installed_standings(store, met))
    met = met.join(rest.versions, on=VERSION, how="anti", nulls_equal=True)
    return Fleet(
        pl.concat([rest.held, held], rechunk=True),
        pl.concat([rest.inventoried, inventoried], rechunk=True),
        pl.concat([rest.changes, changes], rechunk=True),
        pl.concat([rest.versions, installed_standings(store, met)], rechunk=True),
    )


def _differences(tx: Transaction, steps: pl.DataFrame) -> pl.DataFrame:
    """What each update changed, where both of its versions are known."""
    ends = pl.concat([steps.select("app", version="before"), steps.select(VERSION)])
    known = installed_versions(tx, ends)
    told = [
        compare(app, known[app, old], known[app, new]).describe() or None
        if (app, old) in known and (app, new) in known
        else None
        for app, old, new in steps.rows()
    ]
    return steps.with_columns(pl.Series("difference", told, pl.String))
