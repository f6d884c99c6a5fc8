"""Updating nodes so that a blank cell leaves the stored value as it is."""

from itertools import starmap

import polars as pl

from graph.shapes import Node, Type
from graph.stores import Transaction


def over_stored(tx: Transaction, node: Node, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with their blanks filled from the store. Stored values follow as `NAME_old`."""
    names = [name for name in rows.columns if name in node.properties]
    stored = tx.find(node, "id", rows["id"], ["id", *names])
    both = rows.join(stored, on="id", how="left", suffix="_old", maintain_order="left")
    attributes = starmap(_merge, both.select("attributes_old", "attributes").rows())
    return both.with_columns(pl.coalesce(name, f"{name}_old") for name in names).with_columns(
        pl.Series("attributes", list(attributes), Type.TEXTS.value)
    )


def upsert_known(tx: Transaction, node: Node, rows: pl.DataFrame) -> None:
    tx.upsert(node, rows.select(name for name in rows.columns if name in node.columns))


def _merge(old: list[str] | None, new: list[str]) -> list[str] | None:
    by_key = {pair.partition("=")[0]: pair for pair in (*(old or ()), *new)}
    return sorted(by_key.values()) or None
