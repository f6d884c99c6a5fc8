"""Snapshots: a model's arrays and JSON in a folder, and the record that says which to serve."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path

import numpy as np
import orjson
import polars as pl

from graph import audit
from graph.errors import InvalidInput
from graph.installation import Installation
from graph.records import LOG, SNAPSHOT
from graph.stores.base import Row, Transaction
from recommender.ranking.model import Model
from recommender.ranking.tables import Lists
from workers.queue import Lease, LeaseLost
from workers.snapshot_files import META, Damaged, discard, fetch, store, sweep

KEPT = 3
_PURPOSES = {f"purposes_{field.name}": field.name for field in fields(Lists)}


@dataclass(frozen=True)
class Snapshot:
    id: str
    position: int
    published: datetime
    folder: Path
    model: Model
    timezones: Mapping[str, str]
    purposes: Lists | None  # for each of the model's apps, those that could take its place


def publish(
    lease: Lease,
    position: int,
    model: Model,
    timezones: Mapping[str, str],
    purposes: Lists | None = None,
) -> None:
    """The files are whole before the record names them, so a failure leaves the last serving."""
    site = lease.site
    record = store(site, _contents(model, timezones, purposes), position)

    def write(tx: Transaction) -> list[str]:
        tx.put(SNAPSHOT, **record)
        serve(tx, record["id"])
        return _retire(tx)

    try:
        kept = lease.write(write)
    except LeaseLost:  # it may hold someone who has been erased since
        discard(site, record["id"])
        raise
    sweep(site, kept, record["id"])


def load(site: Installation, record: Row) -> Snapshot:
    folder = fetch(site, record)
    arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
    meta = orjson.loads((folder / META).read_bytes())
    try:
        model = Model.load(arrays, meta["model"])
    except (KeyError, TypeError, ValueError) as error:
        raise Damaged(f"The snapshot {record['id']} is from another release of Vouch.") from error
    purposes = (
        Lists(*(arrays[name] for name in _PURPOSES)) if arrays.keys() >= _PURPOSES.keys() else None
    )
    return Snapshot(
        record["id"],
        record["position"],
        record["published"],
        folder,
        model,
        meta["timezones"],
        purposes,
    )


def history(tx: Transaction) -> pl.DataFrame:
    """Newest first, with `current` on the one to serve."""
    current = pl.col("id").eq_missing(pl.lit(tx.head()["snapshot"], pl.String))
    records = tx.scan(SNAPSHOT).sort("position", "id", descending=True)
    return records.with_columns(pl.col("damaged").fill_null(False), current=current)


def fallbacks(tx: Transaction) -> list[Row]:
    """The snapshot to serve, then the earlier ones that may stand in for it."""
    return history(tx).filter(pl.col("current").cum_max()).to_dicts()


def mark_damaged(site: Installation, id: str) -> None:
    """So that the scheduler replaces it."""

    def write(tx: Transaction) -> None:
        if tx.one(SNAPSHOT, id):
            tx.put(SNAPSHOT, id=id, damaged=True)

    site.store.write(write)


def roll_back(site: Installation, actor: str) -> str:
    """Serve the previous snapshot until the next training, and return its id."""

    def write(tx: Transaction) -> str:
        for record in fallbacks(tx)[1:]:
            if not record["damaged"] and record["position"] >= tx.head()["erased_at"]:
                serve(tx, record["id"])
                audit.record(tx, actor, "rollback", record["id"])
                return str(record["id"])
        raise InvalidInput("There is no earlier snapshot that is whole and holds no erased person.")

    return site.store.write(write)


def serve(tx: Transaction, id: str) -> None:
    tx.set_head(snapshot=id)
    tx.append("snapshot")


def _contents(
    model: Model, timezones: Mapping[str, str], purposes: Lists | None
) -> Iterator[tuple[str, bytes]]:
    arrays = model.arrays()
    if purposes is not None:
        arrays |= {name: getattr(purposes, field) for name, field in _PURPOSES.items()}
    for name, array in arrays.items():
        np.save(packed := io.BytesIO(), array, allow_pickle=False)
        yield f"{name}.npy", packed.getvalue()
    meta = {"model": model.meta(), "timezones": timezones}
    yield META, orjson.dumps(meta, option=orjson.OPT_SERIALIZE_NUMPY)


def _retire(tx: Transaction) -> list[str]:
    """Forget old snapshots, and the log entries that only they needed. Returns those kept."""
    records = history(tx)
    sound = (pl.col("position") >= tx.head()["erased_at"]) & ~pl.col("damaged")
    kept = records.filter(pl.col("current") | sound).head(KEPT)
    tx.remove(SNAPSHOT, "id", records.join(kept, on="id", how="anti")["id"])
    entries = tx.scan(LOG, ["id"])["id"]
    tx.remove(LOG, "id", entries.filter(entries <= kept["position"].min()))
    return kept["id"].to_list()
