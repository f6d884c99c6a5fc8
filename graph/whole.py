"""A copy of the whole graph as it stood at one moment, taken while writers carry on.

Neo4j has no snapshot reads. So everything is scanned freely, and then, with writers held for a
moment, whatever the log says has changed meanwhile is read again.
"""

from collections.abc import Sequence

import polars as pl

from graph.errors import Unavailable
from graph.imports import between_imports
from graph.installation import Installation
from graph.records import (
    AUDIT,
    BATCH,
    BLOCK,
    EXPIRED,
    IMPORT,
    INVENTORY,
    JOB,
    LINK,
    LOG,
    RECORDS,
    VERSION,
)
from graph.schema import APP, CATEGORY, CONTACT, EDGES, IN_CATEGORY, IS, LOCATION, NODES, USER
from graph.shapes import Edge, Shape
from graph.stores import Transaction

type Tables = dict[Shape, pl.DataFrame]

_SCANNED = (LOG, EXPIRED, AUDIT, VERSION, BLOCK, INVENTORY, *NODES, *EDGES)
# Jobs, staged imports and login codes are work in hand, not data.
KEPT: tuple[Shape, ...] = (
    *(record for record in RECORDS if record not in (JOB, IMPORT, BATCH, LINK, *_SCANNED)),
    *_SCANNED,
)
_ATTEMPTS = 5


def read_whole(site: Installation) -> Tables:
    def attempt() -> Tables | None:
        since = site.store.head()["position"]
        tables: Tables = {shape: site.store.scan(shape) for shape in _SCANNED}
        return site.store.write(lambda tx: _brought_up_to_date(tx, tables.copy(), since))

    for _ in range(_ATTEMPTS):
        if tables := between_imports(site, attempt):
            return {shape: _joined_up(shape, tables).sort(shape.key) for shape in KEPT}
    raise Unavailable("Erasures or training kept changing the graph while it was read. Try again.")


def _brought_up_to_date(tx: Transaction, tables: Tables, since: int) -> Tables | None:
    def replace(shape: Shape, by: str, values: Sequence[str] | Sequence[int]) -> pl.DataFrame:
        fresh = tx.find(shape, by, values)
        tables[shape] = pl.concat([tables[shape].filter(~pl.col(by).is_in(values)), fresh])
        return fresh

    positions = list(range(since + 1, tx.head()["position"] + 1))
    entries = replace(LOG, "id", positions)
    if entries.height < len(positions) or "erasure" in entries["kind"]:
        return None
    users = entries["users"].explode(empty_as_null=False).unique().to_list()
    judged = [entry.data for entry in tx.log(since, len(positions)) if entry.kind == "app"]
    met: dict[Shape, set[str]] = {node: set() for node in NODES}
    met |= {USER: set(users), APP: set(judged)}
    met[CATEGORY].update(replace(IN_CATEGORY, "source", judged)["target"])
    for edge in (edge for edge in EDGES if edge.source is USER):
        fresh = replace(edge, "source", users)
        met[edge.target].update(fresh["target"])
        if "location" in edge.columns:
            met[LOCATION].update(fresh["location"].drop_nulls())
    for node, ids in met.items():
        replace(node, "id", list(ids))
    replace(IS, "source", list(met[CONTACT]))
    replace(IS, "target", users)
    replace(EXPIRED, "user", users)
    replace(AUDIT, "id", list(range(tables[AUDIT].height + 1, tx.count(AUDIT) + 1)))
    return tables | {shape: tx.scan(shape) for shape in KEPT if shape not in _SCANNED}


def _joined_up(shape: Shape, tables: Tables) -> pl.DataFrame:
    rows = tables[shape]
    if isinstance(shape, Edge):
        for end, node in (("source", shape.source), ("target", shape.target)):
            rows = rows.join(tables[node], left_on=end, right_on="id", how="semi")
    return rows
