"""How validated rows change the graph. Imports and live events both come through here."""

import polars as pl

from graph.activities import ACTIVITIES, INSTALLS
from graph.installation import Installation
from graph.stores import Transaction
from graph.writes.activity import write_activity
from graph.writes.blocks import write_blocklist
from graph.writes.catalogue import write_apps, write_locations
from graph.writes.inventory_rows import write_inventories
from graph.writes.people import write_users
from graph.writes.preparation import prepare
from graph.writes.rule_rows import write_rules
from graph.writes.versions import write_versions

__all__ = ["prepare", "write"]


def write(
    site: Installation, tx: Transaction, table: str, rows: pl.DataFrame, *, replace: bool = False
) -> pl.DataFrame:
    """Apply prepared rows. Returns them less repeated events and rows about erased people."""
    match table:
        case "apps":
            write_apps(tx, rows)
        case "versions":
            write_versions(tx, rows)
        case "blocklist":
            write_blocklist(tx, rows)
        case "inventories":
            return write_inventories(site, tx, rows)
        case "packages":
            return write_activity(site, tx, INSTALLS, rows, ("source", "device"))
        case "locations":
            write_locations(tx, rows)
        case "rules":
            return write_rules(site, tx, rows)
        case "users":
            return write_users(site, tx, rows)
        case _:
            return write_activity(site, tx, ACTIVITIES[table], rows, ("source",) if replace else ())
    return rows
