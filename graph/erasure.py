"""Erasing a person: from the store, the log and other people's contacts, and for good."""

from functools import partial

import orjson
import polars as pl

from graph import audit, rules
from graph.contacts import contact_id
from graph.errors import NotFound
from graph.imports import finish_imports
from graph.installation import Installation
from graph.records import EXPIRED, INVENTORY, LOG, TOMBSTONE, VERSION
from graph.retention import Writer
from graph.schema import APP, CALLED, CONTACT, EDGES, EVENTS, IS, LOCATION, SENSOR, USER
from graph.shapes import Edge, Node
from graph.stores import Transaction
from graph.writes.people import tombstone

_KNOWN = ("id", "listed", "verdict", "fault")  # what a person's own data cannot say of an app


def erase(site: Installation, user: str, actor: str) -> None:
    """It may be repeated. An id that Vouch has never met is refused, as it may be mistyped."""
    finish_imports(site)  # a staged import may hold their rows

    stone = tombstone(site, USER, user)

    def write(tx: Transaction) -> None:
        record = tx.one(USER, user)
        if not (record or tx.one(CONTACT, contact_id(site, user)) or tx.one(TOMBSTONE, stone)):
            raise NotFound("There is no such user. Nothing was erased.")
        selves = {contact_id(site, user), record and record["phone"]} - {None}
        # A number that two users share stays, for the other one.
        shared = tx.find(IS, "source", map(str, selves)).filter(pl.col("target") != user)
        selves -= set(shared["source"])
        for column in ("handle", "phone"):
            others = tx.find(USER, column, map(str, selves), ("id", column))
            selves -= set(others.filter(pl.col("id") != user)[column])
        contacts = tx.neighbours(CALLED, [user], ["target"])["target"]

        tx.remove(USER, "id", [user])
        still_called = tx.find(CALLED, "target", contacts, ["target"])["target"]
        tx.remove(CONTACT, "id", map(str, selves | (set(contacts) - set(still_called))))
        for own in (EXPIRED, INVENTORY):
            tx.remove(own, "user", [user])
        rules.forget(tx, user, [*map(str, selves)])
        _scrub_log(tx, user)

        stones = [stone, *(tombstone(site, CONTACT, str(id)) for id in selves)]
        tx.ensure(TOMBSTONE, pl.Series(stones))
        audit.record(tx, actor, "erasure", stone)
        tx.set_head(erased_at=tx.append("erasure", changes=1))

    site.store.write(write)
    site.store.scrub()


def remove_orphans(site: Installation, write: Writer) -> None:
    """Delete the apps, places and sensors that were known only from people who have been erased."""

    def unused(tx: Transaction) -> dict[Node, set[str]]:
        apps = tx.scan(APP, _KNOWN)
        places = tx.scan(LOCATION)
        ids = {
            APP: set(apps.filter(_bare(apps))["id"]) - set(tx.scan(VERSION, ["app"])["app"]),
            LOCATION: set(places.filter(_bare(places))["id"]),
            SENSOR: set(tx.scan(SENSOR)["id"]),
        }
        for node in (node for node in ids if ids[node]):
            for edge in _uses(node):
                if ids[node]:
                    ids[node] -= set(tx.scan(edge, ["target"])["target"])
        for edge in (edge for edge in EVENTS if ids[LOCATION] and "location" in edge.columns):
            ids[LOCATION] -= set(tx.scan(edge, ["location"])["location"])
        return ids

    def remove(node: Node, ids: set[str], tx: Transaction) -> None:
        # A write since the search may have taken one up.
        for edge in _uses(node):
            ids = ids - set(tx.find(edge, "target", ids, ["target"])["target"])
        found = tx.find(node, "id", ids, _KNOWN if node is APP else None)
        tx.remove(node, "id", found.filter(_bare(found))["id"])
        tx.append("apps")

    for node, ids in site.store.read(unused).items():
        if ids:
            write(partial(remove, node, ids))
    site.store.scrub()


def _bare(nodes: pl.DataFrame) -> pl.Expr:
    return pl.all_horizontal(True, *(pl.col(name).is_null() for name in nodes.drop("id").columns))


def _uses(node: Node) -> list[Edge]:
    return [edge for edge in EDGES if edge.target is node]


def _scrub_log(tx: Transaction, user: str) -> None:
    naming = tx.scan(LOG, ("id", "users")).filter(pl.col("users").list.contains(user))
    entries = tx.find(LOG, "id", naming["id"], ("id", "users", "data")).to_dicts()
    for entry in entries:
        entry["users"].remove(user)
        if states := orjson.loads(entry["data"]):
            states.pop(user, None)
            entry["data"] = orjson.dumps(states).decode()
    tx.upsert(LOG, LOG.frame(entries))
