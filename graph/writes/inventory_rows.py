"""Between the `inventories` table and the records of each device's last two inventories."""

import polars as pl

from graph.activities import ID_SEPARATOR
from graph.installation import Installation
from graph.inventories import DEVICE, unpacked
from graph.records import INVENTORY
from graph.stores import Transaction
from graph.writes.people import meet_users

# By `vouch_latest`: a record's list, and its time.
_SIDES = {True: ("apps", "taken"), False: ("earlier", "since")}


def as_table(records: pl.DataFrame) -> pl.DataFrame:
    sides = (
        records.select(*DEVICE, time=time, vouch_latest=latest).join(
            unpacked(records, apps), on=DEVICE, how="left"
        )
        for latest, (apps, time) in _SIDES.items()
    )
    rows = pl.concat(sides).sort(*DEVICE, "vouch_latest", "app")
    return rows.with_columns(pl.col("device").replace("", None))


def as_records(rows: pl.DataFrame) -> pl.DataFrame:
    item = pl.concat_str("app", "version", separator=ID_SEPARATOR, ignore_nulls=True)
    columns = {}
    for latest, (apps, time) in _SIDES.items():
        side = pl.col("vouch_latest") == latest
        columns[apps] = item.filter(side, pl.col("app").is_not_null()).unique().sort()
        columns[time] = pl.col("time").filter(side).max()
    records = rows.group_by("user", pl.col("device").fill_null("")).agg(**columns)
    return records.with_columns(id=pl.concat_str(DEVICE, separator=ID_SEPARATOR)).sort("id")


def write_inventories(site: Installation, tx: Transaction, records: pl.DataFrame) -> pl.DataFrame:
    """Returns those that are kept. A device with a later inventory stays as it is."""
    records = records.filter(~pl.col("user").is_in(meet_users(site, tx, records["user"])))
    stored = tx.find(INVENTORY, "id", records["id"], ("id", "taken")).rename({"taken": "stored"})
    is_later = pl.col("stored").is_null() | (pl.col("taken") > pl.col("stored"))
    records = records.join(stored, on="id", how="left").filter(is_later).drop("stored")
    tx.upsert(INVENTORY, records)
    return records
