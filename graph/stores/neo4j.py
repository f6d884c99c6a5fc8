"""The deployed store: Neo4j, through the official driver, in Cypher that 5.26 also accepts."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain
from typing import override

import neo4j
import polars as pl
from neo4j import exceptions

from graph.errors import InvalidInput, Unavailable
from graph.settings import Settings
from graph.shapes import Edge, Shape, Type
from graph.stores.base import Columns, Row, Store, Transaction, typed
from graph.stores.turns import Turns

# Taking the head's lock first numbers the log in commit order, and rules out deadlocks.
_LOCK = "MATCH (head:_Head {id: 1}) SET head.lock = true REMOVE head.lock"
# Frees the lock if its holder freezes or is cut off.
_WRITE_SECONDS = 60
_STORE_IS_AWAY = (
    exceptions.ServiceUnavailable,
    exceptions.SessionExpired,
    exceptions.ConnectionPoolError,
    exceptions.TransientError,
    exceptions.DatabaseError,
)
# The driver warns of every retry, and its debug lines hold people's data.
logging.getLogger("neo4j").setLevel(logging.CRITICAL)


class Neo4jStore(Store):
    batch_rows = 5_000

    def __init__(self, settings: Settings) -> None:
        uri, password = str(settings.neo4j_uri), settings.neo4j_password
        self.name = f"Neo4j at {uri.rpartition('@')[2]}"
        self._turns = Turns(self.name)
        try:
            self.driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(settings.neo4j_user, password.get_secret_value()) if password else None,
                connection_timeout=3,
                connection_acquisition_timeout=5,
                max_transaction_retry_time=0.5,
                initial_retry_delay=0.1,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise InvalidInput(f"VOUCH_NEO4J_URI: {error}.") from None

    @override
    def run[T](self, work: Callable[[Transaction], T], *, write: bool) -> T:
        @neo4j.unit_of_work(timeout=_WRITE_SECONDS)
        def in_turn(tx: neo4j.ManagedTransaction) -> T:
            tx.run(_LOCK).consume()
            return work(_Neo4jTransaction(tx))

        with self.session() as session:
            if write:
                with self._turns.take():
                    return session.execute_write(in_turn)
            return session.execute_read(lambda tx: work(_Neo4jTransaction(tx)))

    @override
    def stored_head(self) -> Row | None:
        with self.session() as session:
            found = session.execute_read(lambda tx: tx.run("MATCH (h:_Head) RETURN h").value())
            return dict(found[0]) if found else None

    @override
    def declare(self, shapes: Sequence[Shape]) -> None:
        def create(tx: neo4j.ManagedTransaction) -> None:
            for statement in chain.from_iterable(map(_constraints, shapes)):
                tx.run(statement).consume()

        with self.session() as session:
            try:
                session.execute_write(create)
            except exceptions.ClientError, exceptions.TransientError:
                # IF NOT EXISTS still fails when another process is creating the same rule.
                session.execute_write(create)
            session.run("CALL db.awaitIndexes()").consume()

    @override
    def close(self) -> None:
        self.driver.close()

    @contextmanager
    def session(self) -> Iterator[neo4j.Session]:
        """A session whose connection faults are told in Vouch's own errors."""
        try:
            with self.driver.session(fetch_size=10_000) as session:
                yield session
        except exceptions.AuthError:
            raise InvalidInput(
                f"{self.name} refused the login. Set VOUCH_NEO4J_USER and VOUCH_NEO4J_PASSWORD."
            ) from None
        except (*_STORE_IS_AWAY, exceptions.ClientError) as error:
            code = getattr(error, "code", None) or ""
            if isinstance(error, _STORE_IS_AWAY) or ".Transaction." in code:
                cause = code or "no connection"
                raise Unavailable(f"{self.name} cannot be reached ({cause}).") from error
            raise


def _constraints(shape: Shape) -> Iterator[str]:
    is_edge = isinstance(shape, Edge)
    target = f"()-[x:`{shape}`]-()" if is_edge else f"(x:`{shape}`)"
    if shape.key == ("id",):
        yield f"CREATE CONSTRAINT `{shape}.id` IF NOT EXISTS FOR {target} REQUIRE x.id IS UNIQUE"
    for name in () if is_edge else shape.indexed:
        yield f"CREATE INDEX `{shape}.{name}` IF NOT EXISTS FOR {target} ON (x.`{name}`)"


def _cell(shape: Shape, name: str) -> str:
    """Cypher for a column, where `x` is the node or edge and `a` and `b` are an edge's ends."""
    if isinstance(shape, Edge) and name in ("source", "target"):
        return "a.id" if name == "source" else "b.id"
    return f"x.`{name}`" + (".epochMillis" if shape.columns[name] is Type.TIME else "")


def _parameter(shape: Shape, name: str) -> str:
    value = f"$columns.`{name}`[i]"
    if shape.columns[name] is Type.TIME:
        return f"CASE WHEN {value} IS NULL THEN null ELSE datetime({{epochMillis: {value}}}) END"
    return value


def _having(shape: Shape, names: Iterable[str]) -> str:
    return "{" + ", ".join(f"`{name}`: {_parameter(shape, name)}" for name in names) + "}"


def _seek(variable: str, shape: Shape, name: str = "id") -> str:
    """A plan that is made while a label is nearly empty would scan it all for each row."""
    return f"USING INDEX SEEK {variable}:`{shape}`(`{name}`)"


def _ends(edge: Edge, names: Sequence[str]) -> str:
    return " ".join(
        f"MATCH ({variable}:`{node}` {{id: {_parameter(edge, end)}}}) {_seek(variable, node)}"
        for variable, end, node in (("a", "source", edge.source), ("b", "target", edge.target))
        if end in names
    )


def _match(shape: Shape, names: Sequence[str]) -> str:
    if not isinstance(shape, Edge):
        return f"MATCH (x:`{shape}` {_having(shape, names)}) {_seek('x', shape, names[0])}"
    own = _having(shape, (name for name in names if name in shape.properties))
    hint = _seek("x", shape) if "id" in names else ""
    return f"{_ends(shape, names)} MATCH (a)-[x:`{shape}` {own}]->(b) {hint}"


class _Neo4jTransaction(Transaction):
    def __init__(self, tx: neo4j.ManagedTransaction) -> None:
        self._tx = tx

    @override
    def scan(self, shape: Shape, columns: Columns = None) -> pl.DataFrame:
        names = list(columns or shape.columns)
        cells = ", ".join(_cell(shape, name) for name in names)
        if isinstance(shape, Edge):
            # One record for each source node: the driver's cost is mostly per record.
            query = f"MATCH (a:`{shape.source}`) RETURN [(a)-[x:`{shape}`]->(b) | [{cells}]]"
        else:
            query = f"MATCH (x:`{shape}`) RETURN [[{cells}]]"
        return _frame(shape, names, self._tx.run(query))

    @override
    def get(self, shape: Shape, keys: pl.DataFrame, columns: Columns = None) -> pl.DataFrame:
        names = list(columns or shape.columns)
        cells = ", ".join(_cell(shape, name) for name in names)
        query = f"{_match(shape, keys.columns)} RETURN collect([{cells}])"
        return _frame(shape, names, self._for_each(shape, keys, query))

    @override
    def count(self, shape: Shape) -> int:
        pattern = f"()-[x:`{shape}`]->()" if isinstance(shape, Edge) else f"(x:`{shape}`)"
        return int(self._tx.run(f"MATCH {pattern} RETURN count(x)").value()[0])

    @override
    def upsert(self, shape: Shape, rows: pl.DataFrame) -> None:
        self._changing(shape)
        if isinstance(shape, Edge):
            key = _having(shape, (name for name in shape.key if name in shape.properties))
            merge = f"{_ends(shape, rows.columns)} MERGE (a)-[x:`{shape}` {key}]->(b)"
        else:
            merge = f"MERGE (x:`{shape}` {_having(shape, shape.key)})"
        # In the schema's order, so that Neo4j plans once for each set of columns.
        rest = (name for name in shape.properties if name in rows and name not in shape.key)
        self._for_each(shape, rows, f"{merge} SET x += {_having(shape, rest)}")

    @override
    def delete(self, shape: Shape, keys: pl.DataFrame) -> None:
        self._changing(shape)
        self._for_each(shape, keys, f"{_match(shape, keys.columns)} DETACH DELETE x")

    def _for_each(self, shape: Shape, rows: pl.DataFrame, query: str) -> list[neo4j.Record]:
        """Run a query for each row `i`.

        The columns go in one map. Were each a parameter, Neo4j would plan the query again for
        every order of magnitude of their length.
        """
        if rows.is_empty():
            return []
        columns = {
            column.name: typed(column, shape.columns[column.name]).to_physical().to_list()
            for column in rows
        }
        values = {"last": rows.height - 1, "columns": columns}
        return list(self._tx.run(f"UNWIND range(0, $last) AS i {query}", values))


def _frame(shape: Shape, names: list[str], records: Iterable[neo4j.Record]) -> pl.DataFrame:
    """Each record holds one list of rows."""
    schema = shape.schema(names)
    chunks = []
    for rows in batched(chain.from_iterable(r[0] for r in records), 100_000, strict=False):
        chunks.append(pl.DataFrame(dict(zip(names, zip(*rows, strict=True), strict=True)), schema))
    return pl.concat(chunks) if chunks else pl.DataFrame(schema=schema)
