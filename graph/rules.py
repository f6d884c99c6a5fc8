"""People's rules as nodes. What a rule means is not the graph's concern."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from graph.contacts import HASHED
from graph.records import HABITS
from graph.schema import CALLED, HAS_RULE, RULE
from graph.stores import Transaction
from graph.stores.base import Ids

DEFAULT_CONFIDENCE = 0.8
ERASED = "erased"  # in a rule, where the hash of an erased contact was


def put_rules(tx: Transaction, rules: pl.DataFrame) -> None:
    tx.upsert(RULE, rules)
    tx.upsert(HAS_RULE, rules.select(source="user", target="id"))


def relearn_soon(tx: Transaction, users: Ids) -> None:
    """Have the next training learn their habits again, although their cases are the same."""
    known = tx.find(HABITS, "id", users, ["id"])
    tx.upsert(HABITS, known.with_columns(digest=pl.lit(None, pl.String)))


def numbered_contacts(tx: Transaction, users: Ids) -> pl.DataFrame:
    """Their CALLED edges with a `number`, by first call, which later calls do not change."""
    called = tx.neighbours(CALLED, users, ("source", "target", "count", "seconds", "first", "last"))
    ordered = called.sort("source", "first", "last", "count", "seconds", "target")
    return ordered.with_columns(number=pl.int_range(1, pl.len() + 1).over("source"))


def contact_numbers(tx: Transaction, users: Ids) -> defaultdict[str, dict[str, int]]:
    numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for user, id, number in numbered_contacts(tx, users)["source", "target", "number"].rows():
        numbers[user][id] = number
    return numbers


def forget(tx: Transaction, user: str, contacts: Collection[str]) -> None:
    """Remove a person's rules, and the contacts that stand for them from other people's."""
    tx.remove(RULE, "id", tx.find(RULE, "user", [user], ["id"])["id"])
    tx.remove(HABITS, "id", [user])
    if contacts:
        pattern = f"({HASHED})?({'|'.join(contacts)})"
        for node, columns in ((RULE, ("conditions", "value", "text")), (HABITS, ("guesses",))):
            rows = tx.scan(node, ("id", *columns))
            naming = rows.filter(pl.any_horizontal(pl.col(columns).str.contains(pattern)))
            tx.upsert(node, naming.with_columns(pl.col(columns).str.replace_all(pattern, ERASED)))
