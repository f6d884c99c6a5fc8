"""Everything that the graph holds about one person."""

from typing import Any

import orjson
import polars as pl

from graph.activities import ACTIVITIES, own_id
from graph.contacts import HASHED
from graph.errors import NotFound
from graph.inventories import unpacked
from graph.records import EXPIRED, HABITS, INVENTORY
from graph.schema import CALLED, CONTACT, EDGES, EVENTS, HAS_RULE, IS, RULE, USER
from graph.stores import Store, Transaction
from graph.writes.totals import undated_rows


def personal_data(store: Store, user: str) -> dict[str, Any]:
    """Their record, and a list for each kind of relationship that starts from them.

    Contacts stay hashed, and callers are only counted: who they are is those people's data.
    """

    def read(tx: Transaction) -> dict[str, Any]:
        record = tx.one(USER, user)
        if record is None:
            raise NotFound("There is no such user.")
        data: dict[str, Any] = {"user": record}
        totals = {activity.total: activity for activity in ACTIVITIES.values()}
        for edge in (edge for edge in EDGES if edge.source is USER and edge is not HAS_RULE):
            rows = tx.neighbours(edge, [user]).sort("target", *edge.key)
            shown = rows.with_columns(own_id()) if edge in EVENTS else rows
            frames = {edge.name.lower(): shown.drop("undated", strict=False)}
            if activity := totals.get(edge):
                frames[f"{edge.name.lower()}_undated"] = undated_rows(activity, rows)
            target = HASHED + pl.col("target") if edge.target is CONTACT else pl.col("target")
            for name, frame in frames.items():
                named = target.alias(edge.target.name.lower())
                data[name] = frame.select(named, pl.exclude("source", "target")).to_dicts()
        rules = tx.find(RULE, "user", [user]).sort("id").with_columns(own_id()).drop("user")
        habits = tx.one(HABITS, user)
        data |= {"rules": rules.to_dicts(), "guesses": habits and orjson.loads(habits["guesses"])}
        selves = tx.find(IS, "target", [user])["source"]
        data["called_by"] = tx.find(CALLED, "target", selves, ["source"])["source"].n_unique()
        data["expired_events"] = sorted(tx.find(EXPIRED, "user", [user]).select(own_id())["id"])
        devices = tx.find(INVENTORY, "user", [user]).sort("device")
        data["inventories"] = [
            {name: device[name].item() for name in ("device", "taken", "since")}
            | {
                n: unpacked(device, n).drop("user", "device").to_dicts()
                for n in ("apps", "earlier")
            }
            for device in devices.iter_slices(1)
        ]
        return data

    return store.read(read)
