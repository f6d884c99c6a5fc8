"""The vocabulary in which the schema is declared: typed nodes and edges."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

import polars as pl


class Type(Enum):
    TEXT = pl.String()
    INT = pl.Int64()
    FLOAT = pl.Float64()
    BOOL = pl.Boolean()
    TIME = pl.Datetime("ms", "UTC")
    TEXTS = pl.List(pl.String)
    BYTES = pl.Binary()


@dataclass(frozen=True, eq=False, repr=False)
class Shape:
    """A set of nodes or edges, seen as a table. Rows are found by `key` or an indexed column."""

    name: str
    properties: Mapping[str, Type]
    key: tuple[str, ...] = field(default=("id",), kw_only=True)
    indexed: tuple[str, ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def columns(self) -> dict[str, Type]:
        return {"id": Type.TEXT, **self.properties}

    def schema(self, columns: Iterable[str] | None = None) -> dict[str, pl.DataType]:
        return {name: self.columns[name].value for name in columns or self.columns}

    def frame(self, rows: Iterable[Mapping[str, Any]] = ()) -> pl.DataFrame:
        """These rows, with the columns that the first of them has."""
        rows = list(rows)
        return pl.DataFrame(rows, schema=self.schema(rows[0] if rows else None))


class Node(Shape):
    pass


@dataclass(frozen=True, eq=False, repr=False)
class Edge(Shape):
    """Its `source` and `target` columns hold the ids of the nodes that it joins."""

    source: Node = field(kw_only=True)
    target: Node = field(kw_only=True)
    key: tuple[str, ...] = field(default=("source", "target"), kw_only=True)

    @cached_property
    def columns(self) -> dict[str, Type]:
        return {"source": Type.TEXT, "target": Type.TEXT, **self.properties}
