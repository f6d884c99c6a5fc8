"""The child process that runs one query on Neo4j."""

# ruff: noqa: E402

import sys

# The driver imports these where it finds them, which takes longer than most queries.
sys.modules.update(dict.fromkeys(("numpy", "pandas", "pyarrow")))  # type: ignore[arg-type]

import re
import threading
import time
import uuid
from contextlib import suppress
from datetime import timedelta
from typing import Any

import neo4j
import neo4j.graph
import neo4j.time
from neo4j.exceptions import DriverError, Neo4jError

from graph.cypher import child, limits, plan, text, values
from graph.errors import InvalidInput, Unavailable, VouchError

_FIRST_NODE_UNLABELLED = r"\bMATCH\s*(?:\w+\s*=\s*)?\(\s*\w*+(?=\s*(?:[){]|WHERE\b))"
_POSITION = r"line (\d+), (column \d+) \(offset: \d+\)"
_HEAP = """
    SHOW TRANSACTIONS YIELD metaData, estimatedUsedHeapMemory AS heap
    WHERE metaData.research = $mark RETURN heap"""
_DAYS_IN_MONTH = 30  # as LadybugDB counts them


def answer(request: dict[str, Any]) -> values.Json:
    """The transaction is never committed, and Neo4j ends it when this process goes."""
    mark, login = uuid.uuid4().hex, request["login"]
    try:
        driver = neo4j.GraphDatabase.driver(
            request["uri"],
            auth=login and tuple(login),
            connection_timeout=3,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        threading.Thread(target=_watch, args=(driver, mark, request["heap"]), daemon=True).start()
        session = driver.session(default_access_mode=neo4j.READ_ACCESS)
        tx = session.begin_transaction({"research": mark}, limits.SECONDS + 1)
        # The checks know this version's grammar, whichever one the server prefers.
        query = f"CYPHER 5\n{request['query']}"
        query = _vetted(tx, query, request["parameters"], request["labels"])
        return _read(tx, query, request["parameters"])
    except Neo4jError as error:
        raise _explained(error) from None
    except DriverError as error:
        raise Unavailable(f"Neo4j cannot be reached ({type(error).__name__}).") from None


def _vetted(tx: neo4j.Transaction, query: str, parameters: values.Json, labels: list[str]) -> str:
    def explain(query: str) -> plan.Plan:
        summary = tx.run(f"EXPLAIN {query}", parameters).consume()
        if summary.query_type != "r" or summary.plan is None:
            raise InvalidInput(text.READ_ONLY)
        return summary.plan

    steps = explain(query)
    if plan.scans_every_node(steps):
        # To a researcher, "every node" means every node of the schema.
        any_label = ":" + "|".join(labels) + " "
        query = text.replace_code(query, _FIRST_NODE_UNLABELLED, lambda start: start + any_label)
        steps = explain(query)
    plan.check(steps)
    return query


def _read(tx: neo4j.Transaction, query: str, parameters: values.Json) -> values.Json:
    ends = values.Ends[str]()

    def convert(value: Any) -> Any:
        match value:
            case neo4j.graph.Node():
                return values.node(min(value.labels, default=""), convert(dict(value)))
            case neo4j.graph.Relationship():
                source, target = (end.element_id for end in value.nodes if end is not None)
                return ends.relationship(value.type, source, target, convert(dict(value)))
            case neo4j.graph.Path():
                return values.path(convert(value.nodes), convert(value.relationships))
            case neo4j.time.DateTime() | neo4j.time.Date() | neo4j.time.Time():
                value = value.to_native()
            case neo4j.time.Duration():
                days = value.months * _DAYS_IN_MONTH + value.days
                value = timedelta(days, value.seconds + value.nanoseconds / 1e9)
        return values.plain(value, convert)

    result = tx.run(query, parameters)
    try:
        found = {"columns": result.keys(), "rows": values.rows(result, convert)}
    except (ValueError, OverflowError, neo4j.exceptions.BrokenRecordError) as error:
        raise InvalidInput(f"The answer holds a value that is out of range: {error}") from None
    if ends.wanted:
        lookup = "UNWIND $keys AS key MATCH (n) WHERE elementId(n) = key RETURN key, n.id"
        for key, id in tx.run(lookup, keys=list(ends.wanted)):
            ends.fill(key, id)
    return found


def _watch(driver: neo4j.Driver, mark: str, limit: int) -> None:
    """Neo4j lets a client limit a transaction's time, but not its memory."""
    while True:
        time.sleep(0.2)
        with suppress(Neo4jError, DriverError), driver.session() as session:
            if any((heap or 0) > limit for heap in session.run(_HEAP, mark=mark).value()):
                child.fail(limits.too_hungry(limit))


def _explained(error: Neo4jError) -> VouchError:
    code = error.code or ""
    if "Memory" in code:
        return InvalidInput(f"The query passed Neo4j's own memory limit. {error.message}")
    if any(kind in code for kind in (".Statement.", ".Procedure.", ".Request.", "StackOver")):
        # The first line that Neo4j was sent is not the caller's.
        message = re.sub(_POSITION, lambda at: f"line {int(at[1]) - 1}, {at[2]}", error.message)
        return InvalidInput(f"Neo4j refused the query: {message}")
    return Unavailable(f"Neo4j cannot answer now ({code}).")


if __name__ == "__main__":
    child.serve(answer)
