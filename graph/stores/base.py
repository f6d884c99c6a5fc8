"""What every store offers, and the parts of it that follow from a few primitives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
import polars as pl

from graph import migrations
from graph.errors import Unavailable
from graph.records import HEAD, LOG, RECORDS
from graph.schema import EDGES, NODES
from graph.shapes import Edge, Node, Shape, Type

SHAPES: tuple[Shape, ...] = (*RECORDS, *NODES, *EDGES)
type Row = dict[str, Any]
type Columns = Sequence[str] | None
type Ids = Iterable[str] | Iterable[int] | pl.Series


@dataclass(frozen=True)
class Entry:
    position: int
    kind: str
    data: Any


class Transaction(ABC):
    """`keys` is a frame of distinct values for a shape's key, a prefix of it, or an index."""

    _head: Row | None = None

    @abstractmethod
    def scan(self, shape: Shape, columns: Columns = None) -> pl.DataFrame:
        """Every row, in no particular order."""

    @abstractmethod
    def get(self, shape: Shape, keys: pl.DataFrame, columns: Columns = None) -> pl.DataFrame:
        """The rows that match, in no particular order."""

    @abstractmethod
    def count(self, shape: Shape) -> int: ...

    @abstractmethod
    def upsert(self, shape: Shape, rows: pl.DataFrame) -> None:
        """Create or update by key, setting just the given columns.

        An edge is left out unless both its nodes exist, so a late result revives nobody.
        """

    @abstractmethod
    def delete(self, shape: Shape, keys: pl.DataFrame) -> None:
        """Delete the rows that match. A node takes its edges with it."""

    def find(self, shape: Shape, by: str, values: Ids, columns: Columns = None) -> pl.DataFrame:
        return self.get(shape, keys_of(shape, by, values), columns)

    def remove(self, shape: Shape, by: str, values: Ids) -> None:
        self.delete(shape, keys_of(shape, by, values))

    def neighbours(self, edge: Edge, sources: Ids, columns: Columns = None) -> pl.DataFrame:
        """The edges that leave these nodes."""
        return self.find(edge, "source", sources, columns)

    def ensure(self, node: Node, ids: pl.Series) -> None:
        """Create those of these nodes that are missing."""
        self.upsert(node, keys_of(node, "id", ids))

    def one(self, node: Node, id: Any) -> Row | None:
        return next(self.find(node, "id", [id]).iter_rows(named=True), None)

    def put(self, shape: Shape, **row: Any) -> None:
        self.upsert(shape, shape.frame([row]))

    def head(self) -> Row:
        """As this transaction first saw it, or last wrote it."""
        if self._head is None:
            self._head = self.scan(HEAD).row(0, named=True)
        return dict(self._head)

    def set_head(self, **values: Any) -> None:
        self.put(HEAD, id=1, **values)

    def append(
        self, kind: str, data: Any = None, *, users: Sequence[str] = (), changes: int = 0
    ) -> int:
        """Add a log entry and return its position. `users` lists everyone that it names."""
        head = self.head()
        refuse_during_restore(head)
        position: int = head["position"] + 1
        text = orjson.dumps(data).decode()
        self.put(LOG, id=position, time=datetime.now(UTC), kind=kind, users=users, data=text)
        self.set_head(position=position, changes=head["changes"] + changes)
        return position

    def log(self, after: int, limit: int = 500) -> list[Entry]:
        """The entries from the next `limit` positions, less any that have been trimmed."""
        last = min(self.head()["position"], after + limit)
        if last <= after:  # as nearly always, for a server that asks several times a second
            return []
        rows = self.find(LOG, "id", range(after + 1, last + 1), ("id", "kind", "data")).sort("id")
        return [Entry(position, kind, orjson.loads(data)) for position, kind, data in rows.rows()]

    def _changing(self, shape: Shape) -> None:
        """A store calls this before it upserts or deletes."""
        if shape is HEAD:
            self._head = None


def has_data(head: Row) -> bool:
    return bool(head["changes"] or head["imports"])


def refuse_during_restore(head: Row) -> None:
    if head.get("restoring"):
        raise Unavailable(
            "The store holds an unfinished restore. If none is running, run `vouch restore` again."
        )


def typed(column: pl.Series, kind: Type) -> pl.Series:
    """Even a cast that changes nothing is a query, which costs more than a small read."""
    return column if column.dtype == kind.value else column.cast(kind.value)


def keys_of(shape: Shape, column: str, values: Ids) -> pl.DataFrame:
    distinct = dict.fromkeys(values.to_list() if isinstance(values, pl.Series) else values)
    distinct.pop(None, None)
    return pl.Series(column, list(distinct), shape.columns[column].value).to_frame()


class Store(ABC):
    """Work is a function of a transaction. It may be retried, so it must be repeatable."""

    name: str
    batch_rows: int  # how many rows one write can take without holding up other writers
    _prepared = False

    @abstractmethod
    def run[T](self, work: Callable[[Transaction], T], *, write: bool) -> T:
        """One transaction, with no check of the format. Writers take turns."""

    @abstractmethod
    def stored_head(self) -> Row | None:
        """The head's properties in whatever format they have, or None in a new store."""

    @abstractmethod
    def declare(self, shapes: Sequence[Shape]) -> None:
        """Create whichever tables, columns, constraints and indexes are missing."""

    @abstractmethod
    def close(self) -> None: ...

    def scrub(self) -> None:  # noqa: B027
        """Remove what remains on disk of deleted rows, where the store allows it."""

    def prepare(self) -> Row:
        """Create or migrate the store, and return its head."""
        head = self.stored_head()
        if head is None or migrations.is_due(head["format"], self.name):
            self.declare(SHAPES)
            return self.run(migrations.migrate, write=True)
        return head

    def read[T](self, work: Callable[[Transaction], T]) -> T:
        self._check()
        return self.run(work, write=False)

    def write[T](self, work: Callable[[Transaction], T]) -> T:
        self._check()
        return self.run(work, write=True)

    def scan(self, shape: Shape, columns: Columns = None) -> pl.DataFrame:
        return self.read(lambda tx: tx.scan(shape, columns))

    def head(self) -> Row:
        return self.read(Transaction.head)

    def _check(self) -> None:
        if not self._prepared:
            refuse_during_restore(self.prepare())
            self._prepared = True
