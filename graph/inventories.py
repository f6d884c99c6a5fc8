"""What has changed on people's devices from one inventory to the next."""

from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from graph.activities import ID_SEPARATOR
from graph.records import INVENTORY
from graph.schema import INSTALLED, TIME
from graph.stores import Transaction
from graph.versions import CODE

HELD = (*INSTALLED.key, "version")
DEVICE = ("user", "device")
_APP = (*DEVICE, "app")


def installed(tx: Transaction, users: Sequence[str]) -> pl.DataFrame:
    """(user, device, app, version)."""
    held = tx.neighbours(INSTALLED, users, HELD)
    return held.select(user="source", device="device", app="target", version="version")


def inventories(tx: Transaction, users: Sequence[str]) -> pl.DataFrame:
    """(user, device, taken, earlier, since): the latest one's time, and the one before it."""
    return tx.find(INVENTORY, "user", users, (*DEVICE, "taken", "earlier", "since"))


def inventory_changes(tx: Transaction, users: Sequence[str] | None = None) -> pl.DataFrame:
    """(user, device, app, change, before, version, since, taken), for these people or everyone.

    What is installed now is compared with the inventory before each device's latest, which was
    `taken` then; `since` is the earlier one's time.
    """
    if users is None:
        users = tx.scan(INVENTORY, ["user"])["user"].to_list()
    return changes_since(inventories(tx, users), installed(tx, users))


def changes_since(records: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    changes = differences(unpacked(records, "earlier"), held.join(records, on=DEVICE, how="semi"))
    return changes.join(records.select(*DEVICE, "since", "taken"), on=DEVICE).sort(_APP)


def differences(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """(user, device, app, change, before, version). `change` is added, removed or updated."""
    before, version = pl.col("before"), pl.col("version")
    # A version's name cannot be compared with a code.
    comparable = before.str.starts_with(CODE) == version.str.starts_with(CODE)
    change = (
        pl.when(pl.col("had").is_null())
        .then(pl.lit("added"))
        .when(pl.col("has").is_null())
        .then(pl.lit("removed"))
        .when(comparable, before != version)
        .then(pl.lit("updated"))
    )
    return (
        old.select(*_APP, before="version", had=True)
        .join(new.with_columns(has=True), on=_APP, how="full", coalesce=True)
        .select(*_APP, change.alias("change"), "before", "version")
        .drop_nulls("change")
    )


def unpacked(records: pl.DataFrame, column: str) -> pl.DataFrame:
    """(user, device, app, version) from the records' `apps` or `earlier`."""
    parts = pl.col(column).str.splitn(ID_SEPARATOR, 2).struct.rename_fields(["app", "version"])
    rows = records.select(*DEVICE, column).explode(column, empty_as_null=False)
    return rows.select(*DEVICE, parts.struct.unnest())


def record_inventories(
    tx: Transaction, before: pl.DataFrame, after: pl.DataFrame, scope: Sequence[str]
) -> None:
    """Takes what was installed before and after. `scope` says what one inventory covers.

    A device's first is compared with the installs that it replaced, or else with itself.
    """
    last = tx.find(INVENTORY, "user", after["source"], ("id", *DEVICE, "apps", "taken"))
    last = last.rename({"user": "source"}).join(after, on=scope, how="semi")
    tx.remove(INVENTORY, "id", last["id"])
    key = ("source", "device")
    records = (
        _packed(after, "apps")
        .join(_packed(before, "stored"), on=key, how="full", coalesce=True)
        .join(last.select(*key, earlier="apps", since="taken"), on=key, how="left")
        .select(
            *("device", "since", pl.col("apps").fill_null([])),
            id=pl.concat_str(key, separator=ID_SEPARATOR),
            user="source",
            earlier=pl.coalesce("earlier", "stored", "apps"),
            taken=pl.lit(datetime.now(UTC), TIME.value),
        )
    )
    tx.upsert(INVENTORY, records)


def _packed(held: pl.DataFrame, name: str) -> pl.DataFrame:
    item = pl.concat_str("target", "version", separator=ID_SEPARATOR, ignore_nulls=True)
    return held.group_by("source", "device").agg(item.sort().alias(name))
