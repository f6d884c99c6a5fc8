"""Where each table of things that people did is kept in the graph."""

from dataclasses import dataclass

from graph import schema, tables
from graph.shapes import Edge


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
INSTALLS = Activity(tables.INSTALLS, "app", schema.INSTALL_EVENT)
FEEDBACK = Activity(tables.FEEDBACK, "app", schema.FEEDBACK_EVENT)

ACTIVITIES = {a.table.name: a for a in (INSTALLS, USAGE, CALLS, VISITS, FEEDBACK)}
