"""The audit trail: who changed a verdict or a key, erased a person or rolled back a model."""

from datetime import UTC, datetime

import polars as pl

from graph.records import AUDIT
from graph.stores import Store, Transaction


def record(tx: Transaction, actor: str, action: str, subject: str, detail: str = "") -> None:
    record_all(tx, actor, action, pl.DataFrame({"subject": [subject], "detail": [detail]}))


def record_all(tx: Transaction, actor: str, action: str, rows: pl.DataFrame) -> None:
    if rows.height:
        numbers = pl.int_range(pl.len()) + tx.count(AUDIT) + 1
        stamp = {
            "time": pl.lit(datetime.now(UTC)),
            "actor": pl.lit(actor),
            "action": pl.lit(action),
        }
        tx.upsert(AUDIT, rows.with_columns(id=numbers, **stamp))


def trail(store: Store, n: int, offset: int = 0) -> pl.DataFrame:
    """Newest first."""

    def read(tx: Transaction) -> pl.DataFrame:
        newest = tx.count(AUDIT) - offset
        return tx.find(AUDIT, "id", range(newest, max(newest - n, 0), -1))

    return store.read(read).sort("id", descending=True)
