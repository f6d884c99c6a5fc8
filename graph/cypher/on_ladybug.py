"""The child process that runs one query on LadybugDB's copy of the graph."""

import json
import os
import resource
from pathlib import Path
from typing import Any

import ladybug

from graph.cypher import child, limits, text, values
from graph.errors import InvalidInput, Unavailable

# Neo4j's names for functions that LadybugDB has. Its own macros cannot take a parameter.
_FUNCTIONS = {
    "datetime": "CAST(CAST({} AS TIMESTAMP_TZ) AS TIMESTAMP)",  # `timestamp` drops an offset
    "labels": "[label({})]",
    "type": "label({})",
    "tofloat": "CAST({} AS DOUBLE)",
    "tostring": "CAST({} AS STRING)",
}
_INTERNAL = ("_ID", "_LABEL", "_SRC", "_DST")


def answer(request: dict[str, Any]) -> values.Json:
    try:
        database = ladybug.Database(
            request["path"],
            read_only=True,
            buffer_pool_size=limits.PROCESS_BYTES * 3 // 4,
            max_num_threads=1,
        )
    except RuntimeError as error:
        Path(request["path"]).unlink(missing_ok=True)
        raise Unavailable(f"The graph's copy was damaged ({error}). Ask again.") from None
    for descriptor in request["inherited"]:
        os.close(descriptor)
    connection = ladybug.Connection(database)
    # Whatever the query says, this process can now open no file or socket, and write to none.
    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
        resource.setrlimit(limit, (0, 0))
    try:
        return _read(connection, request["query"], request["parameters"])
    except Exception as error:  # the binding raises many kinds, for a query's own faults
        raise _explained(error) from None


def _read(connection: ladybug.Connection, query: str, parameters: values.Json) -> values.Json:
    ends = values.Ends[tuple[int, int]]()

    def convert(value: Any) -> Any:
        match value:
            case {"_SRC": {"table": a, "offset": i}, "_DST": {"table": b, "offset": j}}:
                return ends.relationship(value["_LABEL"], (a, i), (b, j), properties(value))
            case {"_ID": dict(), "_LABEL": str(label)}:
                return values.node(label, properties(value))
            case {"_NODES": list(nodes)} if any(node["_ID"] is None for node in nodes):
                return None  # a path that OPTIONAL MATCH did not find
            case {"_NODES": list(nodes), "_RELS": list(edges)}:
                # The variable of `-[r*]->` holds only the inner nodes. In Neo4j it is a list.
                is_path = len(nodes) > len(edges)
                return values.path(convert(nodes), convert(edges)) if is_path else convert(edges)
        return values.plain(value, convert)

    def properties(entity: values.Json) -> values.Json:
        return {name: convert(item) for name, item in entity.items() if name not in _INTERNAL}

    result = _execute(connection, _translated(query, parameters), parameters)
    columns = result.get_column_names()
    if len(set(columns)) < len(columns):
        raise InvalidInput("Two columns have the same name. Give each its own, with AS.")
    found = {"columns": columns, "rows": values.rows(result, convert)}
    if ends.wanted:
        offsets = {"offsets": sorted({offset for _, offset in ends.wanted})}
        lookup = "MATCH (n) WHERE offset(id(n)) IN $offsets RETURN id(n), n.id"
        for key, id in _execute(connection, lookup, offsets):
            ends.fill((key["table"], key["offset"]), id)
    return found


def _translated(query: str, parameters: values.Json) -> str:
    def literal(use: str) -> str:
        # Once bound, these get no type, or the narrowest one, in which 100 * 100 overflows.
        value = parameters[use[1:]]
        return f"({json.dumps(value)})" if type(value) is int or value in (None, []) else use

    return text.replace_code(text.replace_calls(query, _FUNCTIONS), r"\$\w+", literal)


def _execute(connection: ladybug.Connection, query: str, parameters: values.Json) -> Any:
    used = {name: parameters[name] for name in text.parameter_names(query)}
    # Given a string, `execute` would edit it after it has been vetted, and run several statements.
    statement = ladybug.PreparedStatement(connection, query, used)
    if not statement.is_success():
        raise RuntimeError(statement.get_error_message())
    return connection.execute(statement, used)


def _explained(error: Exception) -> InvalidInput:
    if isinstance(error, InvalidInput):
        return error
    if isinstance(error, MemoryError) or "Buffer manager" in str(error):
        return limits.too_hungry(limits.PROCESS_BYTES)
    if "read-only database" in str(error):
        return InvalidInput(text.READ_ONLY)
    return InvalidInput(f"LadybugDB refused the query: {error}")


if __name__ == "__main__":
    child.serve(answer)
