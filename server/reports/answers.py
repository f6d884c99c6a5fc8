"""A Cypher answer as a table, and as a drawing's nodes and edges."""

from collections.abc import Iterator
from typing import Any

import orjson
import polars as pl

from graph.cypher import Answer
from graph.schema import EDGES

_EDGES = {edge.name: edge for edge in EDGES}
_RELATIONSHIP = {"type", "source", "target", "properties"}


def as_frame(answer: Answer) -> pl.DataFrame:
    cells = {name: [row[at] for row in answer.rows] for at, name in enumerate(answer.columns)}
    return pl.DataFrame([_column(name, values) for name, values in cells.items()])


def as_drawing(answer: Answer) -> dict[str, list[dict[str, Any]]]:
    nodes: dict[str, dict[str, Any]] = {}
    edges = {}

    def node(kind: object, id: object, name: object = None) -> str:
        key = f"{kind}:{id}"
        if name or key not in nodes:
            nodes[key] = {"id": key, "kind": str(kind), "label": str(name or id)}
        return key

    for value in _maps(answer.rows):
        if value.keys() == {"label", "properties"} and isinstance(value["properties"], dict):
            node(value["label"], value["properties"].get("id"), value["properties"].get("name"))
        elif value.keys() == _RELATIONSHIP and (edge := _EDGES.get(str(value["type"]))):
            ends = node(edge.source, value["source"]), node(edge.target, value["target"])
            edges[edge, ends] = {"source": ends[0], "target": ends[1], "label": edge.name}
    return {"nodes": list(nodes.values()), "edges": list(edges.values())}


def _maps(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _maps(part)


def _column(name: str, values: list[Any]) -> pl.Series:
    if {type(value) for value in values if value is not None} in ({int}, {float}):
        return pl.Series(name, values)
    return pl.Series(name, [_text(value) for value in values], pl.String)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "|".join(_text(item) or "" for item in value)
    return orjson.dumps(value).decode()
