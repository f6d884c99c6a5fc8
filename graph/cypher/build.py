"""The child process that copies an SQLite store into LadybugDB, in its working directory."""

import sys
from pathlib import Path

import ladybug
import polars as pl

from graph.cypher.copy import FILE
from graph.schema import EDGES, NODES
from graph.shapes import Edge, Shape, Type
from graph.stores import Transaction
from graph.stores.sqlite import SqliteStore

_TYPES = {
    Type.TEXT: "STRING",
    Type.INT: "INT64",
    Type.FLOAT: "DOUBLE",
    Type.BOOL: "BOOLEAN",
    Type.TIME: "TIMESTAMP",
    Type.TEXTS: "STRING[]",
}
_SHAPES: tuple[Shape, ...] = (*NODES, *EDGES)


def build(store: SqliteStore) -> None:
    store.read(_dump)
    with (
        ladybug.Database(FILE, max_num_threads=1) as database,
        ladybug.Connection(database) as connection,
    ):
        for shape in _SHAPES:
            connection.execute(_declaration(shape))
        for shape in _SHAPES:
            if _dumped(shape).exists():
                connection.execute(_loading(shape))
                _dumped(shape).unlink()


def _dump(tx: Transaction) -> None:
    for shape in _SHAPES:
        # LadybugDB reads Polars' times as plain integers, so their unit is made explicit.
        rows = tx.scan(shape).with_columns(pl.col(pl.Datetime).dt.epoch("ms"))
        if rows.height:
            rows.write_parquet(_dumped(shape), compression="uncompressed", statistics=False)


def _dumped(shape: Shape) -> Path:
    return Path(f"{shape}.parquet")


def _declaration(shape: Shape) -> str:
    properties = [f"`{name}` {_TYPES[kind]}" for name, kind in shape.properties.items()]
    if isinstance(shape, Edge):
        kind, first = "REL", f"FROM `{shape.source}` TO `{shape.target}`"
    else:
        kind, first = "NODE", "id STRING PRIMARY KEY"
    return f"CREATE {kind} TABLE `{shape}`({', '.join([first, *properties])})"


def _loading(shape: Shape) -> str:
    cells = (
        f"epoch_ms(`{name}`)" if kind is Type.TIME else f"`{name}`"
        for name, kind in shape.columns.items()
    )
    return f"COPY `{shape}` FROM (LOAD FROM '{_dumped(shape)}' RETURN {', '.join(cells)})"


if __name__ == "__main__":
    build(SqliteStore(Path(sys.argv[1])))
