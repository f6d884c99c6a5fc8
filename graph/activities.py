"""Where each table of things that people did is kept in the graph."""

from dataclasses import dataclass

import polars as pl

from graph import schema, tables
from graph.shapes import Edge

# A stored event's id is its user's id, this, and the event's own id. No id can hold a tab.
ID_SEPARATOR = "\t"


def own_id() -> pl.Expr:
    return pl.col("id").str.split(ID_SEPARATOR).list.last()


@dataclass(frozen=True)
class Activity:
    table: tables.Table
    target: str  # the table's column that names the other end
    event: Edge
    total: Edge | None = None

    @property
    def details(self) -> list[str]:
        """What a row says besides who, what and when."""
        return [name for name in self.event.properties if name not in ("id", "time", "utc_offset")]


USAGE = Activity(tables.USAGE, "app", schema.USAGE_EVENT, schema.USED)
CALLS = Activity(tables.CALLS, "contact", schema.CALL_EVENT, schema.CALLED)
VISITS = Activity(tables.VISITS, "location", schema.VISIT_EVENT, schema.VISITED)
CONTEXT = Activity(tables.CONTEXT, "key", schema.CONTEXT_EVENT)
INSTALLS = Activity(tables.INSTALLS, "app", schema.INSTALL_EVENT)
FEEDBACK = Activity(tables.FEEDBACK, "app", schema.FEEDBACK_EVENT)

ACTIVITIES = {a.table.name: a for a in (INSTALLS, USAGE, CALLS, VISITS, CONTEXT, FEEDBACK)}
