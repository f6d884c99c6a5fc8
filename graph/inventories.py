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
_DEVICE = ("user", "device")
_APP = (*_DEVICE, "app")


def inventory_changes(tx: Transaction, users: Sequence[str] | None = None) -> pl.DataFrame:
    """(user, device, app, change, before, version, since, taken), for these people or everyone.

    What is installed now is compared with the inventory before each device's latest, which was
    `taken` then; `since` is the earlier one's time. `change` is added, removed or updated.
    """
    if users is None:
        records, held = tx.scan(INVENTORY), tx.scan(INSTALLED, HELD)
    else:
        records, held = tx.find(INVENTORY, "user", users), tx.neighbours(INSTALLED, users, HELD)
    old = unpacked(records, "earlier").rename({"version": "before"}).with_columns(had=True)
    new = held.rename({"source": "user", "target": "app"}).with_columns(has=True)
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
        old.join(new, on=_APP, how="full", coalesce=True)
        .join(records.select(*_DEVICE, "since", "taken"), on=_DEVICE)
        .select(*_APP, change.alias("change"), "before", "version", "since", "taken")
        .drop_nulls("change")
        .sort(_APP)
    )


def unpacked(records: pl.DataFrame, column: str) -> pl.DataFrame:
    """(user, device, app, version) from the records' `apps` or `earlier`."""
    parts = pl.col(column).str.splitn(ID_SEPARATOR, 2).struct.rename_fields(["app", "version"])
    rows = records.select(*_DEVICE, column).explode(column, empty_as_null=False)
    return rows.select(*_DEVICE, parts.struct.unnest())


def record_inventories(
    tx: Transaction, before: pl.DataFrame, after: pl.DataFrame, scope: Sequence[str]
) -> None:
    """Takes what was installed before and after. `scope` says what one inventory covers.

    A device's first is compared with the installs that it replaced, or else with itself.
    """
    last = tx.find(INVENTORY, "user", after["source"], ("id", *_DEVICE, "apps", "taken"))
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
