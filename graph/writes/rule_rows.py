"""People's edits to their rules, as the table that an export writes and an import reads.

Only the engine can tell whether a rule makes sense, so a row is taken only as it was written.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial

import orjson
import polars as pl

from graph.activities import ID_SEPARATOR
from graph.contacts import HASHED, contact_id
from graph.errors import InvalidInput
from graph.files import as_stored
from graph.installation import Installation
from graph.rules import ERASED, put_rules, relearn_soon
from graph.schema import RULE
from graph.stores import Transaction
from graph.writes.people import meet_users

_COLUMNS = ("user", "rule", "state", "vouch_rule")
_SEAL = 8  # hexadecimal digits


def as_table(rules: pl.DataFrame, handles: Mapping[str, str]) -> pl.DataFrame:
    """Contacts are spelled as in `calls`: by `handles` where they are users."""
    rows = []
    for row in rules.drop_nulls("edited").sort("id").iter_rows(named=True):
        user, text, state = (row.pop(name) for name in ("user", "text", "state"))
        row["id"], row["edited"] = row["id"].rpartition(ID_SEPARATOR)[2], row["edited"].isoformat()
        row["conditions"] = _respelled(row["conditions"], lambda id: handles.get(id, HASHED + id))
        packed = json.dumps(row)
        rows.append((user, text, state, _seal(text, packed) + packed))
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")


def as_records(site: Installation, rows: pl.DataFrame) -> pl.DataFrame:
    records = []
    for number, user, text, state, sealed in rows.select("row", *_COLUMNS).rows():
        if sealed[:_SEAL] != _seal(text, sealed[_SEAL:]):
            raise InvalidInput(
                f"rules, row {number}: rule and vouch_rule must be as an export wrote them. "
                "`vouch rules edit` changes a rule. Nothing was imported."
            )
        row = json.loads(sealed[_SEAL:]) | {"user": user, "text": text, "state": state}
        row["id"], row["edited"] = (
            user + ID_SEPARATOR + row["id"],
            datetime.fromisoformat(row["edited"]),
        )
        row["conditions"] = _respelled(row["conditions"], partial(contact_id, site))
        records.append(row)
    return RULE.frame(records).sort("id", "edited", "state").unique("id", keep="last").sort("id")


def write_rules(site: Installation, tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    """An edit that is stored already, or a later one, stays."""
    rows = rows.filter(~pl.col("user").is_in(meet_users(site, tx, rows["user"])))
    stored = tx.find(RULE, "id", rows["id"], ("id", "edited")).rename({"edited": "stored"})
    newer = pl.col("stored").is_null() | (pl.col("stored") < pl.col("edited"))
    rows = rows.join(stored, on="id", how="left").filter(newer).drop("stored")
    put_rules(tx, rows)
    relearn_soon(tx, rows["user"])
    return rows


def _respelled(conditions: str, spell: Callable[[str], str]) -> str:
    tests = orjson.loads(conditions)
    for test in (test for test in tests if test.get("attribute") == "contact"):
        test["values"] = [id if id == ERASED else spell(id) for id in test["values"]]
    return orjson.dumps(tests).decode()


def _seal(text: str, packed: str) -> str:
    return hashlib.blake2b((as_stored(text) + packed).encode(), digest_size=_SEAL // 2).hexdigest()
