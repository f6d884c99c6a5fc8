"""Users and contacts, and the links between them, whichever arrives first."""

import polars as pl

from graph.contacts import contact_ids
from graph.installation import Installation
from graph.records import TOMBSTONE
from graph.schema import CONTACT, IS, USER
from graph.shapes import Node
from graph.stores import Transaction
from graph.writes.nodes import over_stored, upsert_known


def tombstone(site: Installation, node: Node, id: str) -> str:
    return site.secret.digest(f"erased {node}", id)


def write_users(site: Installation, tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(~pl.col("id").is_in(meet_users(site, tx, rows["id"])))
    users = over_stored(tx, USER, rows)
    if "ruled_out" in users:  # a batch that was staged in format 1 lacks it
        users = users.with_columns(pl.when(pl.col("ruled_out").list.len() > 0).then("ruled_out"))
    upsert_known(tx, USER, users)
    renumbered = users.filter(pl.col("phone").ne_missing(pl.col("phone_old")))
    tx.delete(IS, renumbered.select(source="phone_old", target="id").drop_nulls())
    both = tx.find(USER, "id", renumbered["id"], ("id", "phone", "handle"))
    for column in ("phone", "handle"):
        tx.upsert(IS, both.select(source=column, target="id"))
    return rows


def meet_users(site: Installation, tx: Transaction, ids: pl.Series) -> list[str]:
    """Create the users who are new. Returns those who may not come back."""
    new, erased = _newcomers(site, tx, USER, ids)
    if new:
        users = pl.DataFrame({"id": new, "handle": contact_ids(site, pl.Series(new))})
        tx.upsert(USER, users)
        tx.upsert(IS, users.select(source="handle", target="id"))
    return erased


def meet_contacts(site: Installation, tx: Transaction, ids: pl.Series) -> list[str]:
    """Create the contacts that are new. Returns those that stand for an erased user."""
    new, erased = _newcomers(site, tx, CONTACT, ids)
    if new:
        tx.ensure(CONTACT, pl.Series(new))
        for column in ("handle", "phone"):
            users = tx.find(USER, column, new, ("id", column))
            tx.upsert(IS, users.select(source=column, target="id"))
    return erased


def _newcomers(
    site: Installation, tx: Transaction, node: Node, ids: pl.Series
) -> tuple[list[str], list[str]]:
    unseen = sorted(set(ids.to_list()) - set(tx.find(node, "id", ids, ["id"])["id"]))
    if not unseen:
        return [], []
    stones = {tombstone(site, node, id): id for id in unseen}
    erased = [stones.pop(stone) for stone in tx.find(TOMBSTONE, "id", stones)["id"]]
    return list(stones.values()), erased
