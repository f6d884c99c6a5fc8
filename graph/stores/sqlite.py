"""The embedded store: a table for each label and relationship type, in one SQLite file."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, override

import orjson
import polars as pl

from graph.errors import Unavailable
from graph.schema import EDGES
from graph.shapes import Edge, Shape, Type
from graph.stores.base import Columns, Row, Store, Transaction, typed
from graph.stores.turns import Turns

_SQL_TYPES = {
    Type.TEXT: ("TEXT", pl.String),
    Type.INT: ("INTEGER", pl.Int64),
    Type.FLOAT: ("REAL", pl.Float64),
    Type.BOOL: ("INTEGER", pl.Int64),
    Type.TIME: ("INTEGER", pl.Int64),  # epoch milliseconds
    Type.TEXTS: ("TEXT", pl.String),  # JSON
    Type.BYTES: ("BLOB", pl.Binary),
}
_LOCK_WAIT_SECONDS = 20


class SqliteStore(Store):
    batch_rows = 25_000

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._turns = Turns(self.name)

    @override
    def run[T](self, work: Callable[[Transaction], T], *, write: bool) -> T:
        with self._turns.take() if write else nullcontext(), self._connection() as connection:
            _when_free(connection, "BEGIN IMMEDIATE" if write else "BEGIN")
            with connection:
                return work(_SqliteTransaction(connection))

    @override
    def stored_head(self) -> Row | None:
        with self._connection() as connection:
            if not _when_free(connection, "PRAGMA table_info(_Head)").fetchall():
                return None
            cursor = connection.execute("SELECT * FROM _Head")
            names = [column[0] for column in cursor.description]
            return next((dict(zip(names, row, strict=True)) for row in cursor.fetchall()), None)

    @override
    def declare(self, shapes: Sequence[Shape]) -> None:
        with self._connection() as connection:
            _when_free(connection, "PRAGMA journal_mode = WAL")
            _when_free(connection, "BEGIN IMMEDIATE")
            with connection:
                for shape in shapes:
                    _declare(connection, shape)

    @override
    def scrub(self) -> None:
        # Deleted rows are zeroed in the main file, but old pages linger in the write-ahead log.
        with self._connection() as connection:
            for _ in range(100):
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return

    @override
    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
                raise
            raise Unavailable(f"The store {self.name} cannot be used: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        self._path.touch(mode=0o600)
        connection = sqlite3.connect(
            self._path, timeout=0.01, isolation_level=None, check_same_thread=False
        )
        # Otherwise a column that is missing would be read as its own name.
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        for pragma in ("synchronous = FULL", "secure_delete = ON", "cache_size = -131072"):
            _when_free(connection, f"PRAGMA {pragma}")
        return connection


def _when_free(connection: sqlite3.Connection, sql: str, *values: Any) -> sqlite3.Cursor:
    """Poll every few milliseconds: SQLite's own back-off would miss the gaps in an import."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            return connection.execute(sql, values)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.001)


def _declare(connection: sqlite3.Connection, shape: Shape) -> None:
    table = shape.name
    columns = {name: f'"{name}" {_SQL_TYPES[kind][0]}' for name, kind in shape.columns.items()}
    # Edges found by their source are stored in that order. Wide rows do better with a rowid.
    clustered = ", WITHOUT ROWID" if shape.key[0] == "source" else ""
    connection.execute(
        f'CREATE TABLE IF NOT EXISTS "{table}" '
        f"({', '.join(columns.values())}, PRIMARY KEY ({_names(shape.key)})) STRICT{clustered}"
    )
    present = {row[1] for row in connection.execute(f'PRAGMA table_info("{table}")')}
    for name in columns.keys() - present:
        connection.execute(f'ALTER TABLE "{table}" ADD COLUMN {columns[name]}')
    for name in shape.indexed:
        connection.execute(f'CREATE INDEX IF NOT EXISTS "{table}.{name}" ON "{table}" ("{name}")')


def _names(columns: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def _matching(keys: pl.DataFrame) -> tuple[str, bytes]:
    """A WHERE clause, and the one JSON parameter that it takes however many keys there are."""
    parts = ", ".join(f"value ->> {place}" for place in range(keys.width))
    clause = f"WHERE ({_names(keys.columns)}) IN (SELECT {parts} FROM json_each(CAST(? AS TEXT)))"
    return clause, orjson.dumps(keys.rows())


def _encode(column: pl.Series, kind: Type) -> list[Any]:
    values = typed(column, kind).to_physical().to_list()
    if kind is Type.TEXTS:
        return [None if texts is None else orjson.dumps(texts).decode() for texts in values]
    return values


def _decode(column: pl.Series, kind: Type) -> pl.Series:
    return column.str.json_decode(kind.value) if kind is Type.TEXTS else typed(column, kind)


class _SqliteTransaction(Transaction):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @override
    def scan(self, shape: Shape, columns: Columns = None) -> pl.DataFrame:
        return self._select(shape, columns, "")

    @override
    def get(self, shape: Shape, keys: pl.DataFrame, columns: Columns = None) -> pl.DataFrame:
        return self._select(shape, columns, *_matching(keys))

    @override
    def count(self, shape: Shape) -> int:
        return int(_when_free(self._connection, f'SELECT count(*) FROM "{shape}"').fetchone()[0])

    @override
    def upsert(self, shape: Shape, rows: pl.DataFrame) -> None:
        self._changing(shape)
        if isinstance(shape, Edge) and rows.height:
            for end, node in (("source", shape.source), ("target", shape.target)):
                known = self.find(node, "id", rows[end], ["id"])["id"]
                rows = rows.filter(rows[end].is_in(known.implode()))
        if rows.is_empty():
            return
        sets = [f'"{name}" = excluded."{name}"' for name in rows.columns if name not in shape.key]
        self._connection.executemany(
            f'INSERT INTO "{shape}" ({_names(rows.columns)}) '
            f"VALUES ({', '.join('?' * rows.width)}) ON CONFLICT DO "
            + (f"UPDATE SET {', '.join(sets)}" if sets else "NOTHING"),
            zip(*(_encode(column, shape.columns[column.name]) for column in rows), strict=True),
        )

    @override
    def delete(self, shape: Shape, keys: pl.DataFrame) -> None:
        self._changing(shape)
        if keys.is_empty():
            return
        for edge in EDGES:
            for end, node in (("source", edge.source), ("target", edge.target)):
                if node is shape:
                    self.remove(edge, end, self.get(shape, keys, ["id"])["id"])
        clause, values = _matching(keys)
        self._connection.execute(f'DELETE FROM "{shape}" {clause}', (values,))

    def _select(self, shape: Shape, columns: Columns, clause: str, *values: Any) -> pl.DataFrame:
        kinds = {name: shape.columns[name] for name in columns or shape.columns}
        sql = f'SELECT {_names(kinds)} FROM "{shape}" {clause}'
        cursor = _when_free(self._connection, sql, *values)
        chunks = []
        while rows := cursor.fetchmany(100_000):
            cells = zip(kinds.items(), zip(*rows, strict=True), strict=True)
            series = (_decode(pl.Series(n, v, _SQL_TYPES[k][1]), k) for (n, k), v in cells)
            chunks.append(pl.DataFrame(list(series)))
        return pl.concat(chunks) if chunks else pl.DataFrame(schema=shape.schema(kinds))
