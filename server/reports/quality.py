"""The latest evaluation, and the segments."""

from typing import Any

import orjson
import polars as pl

from graph.records import EVALUATION
from graph.schema import IN_SEGMENT, SEGMENT
from graph.stores import Store


def evaluation(store: Store) -> dict[str, Any] | None:
    record = store.read(lambda tx: tx.one(EVALUATION, "latest"))
    return record and {"finished": record["finished"], **orjson.loads(record["report"])}


def segments(store: Store) -> pl.DataFrame:
    """The largest first."""
    return store.scan(SEGMENT).sort(pl.col("id").cast(pl.Int64))


def segment_of(store: Store, user: str) -> str | None:
    names = store.read(
        lambda tx: tx.find(SEGMENT, "id", tx.neighbours(IN_SEGMENT, [user])["target"])
    )
    return next(iter(names["name"]), None)
