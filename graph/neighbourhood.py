"""A person's strongest ties in the graph, and their affinities."""

from typing import Any

import polars as pl

from graph.errors import NotFound
from graph.schema import APP, CALLED, INSTALLED, IS, LIKES, LOCATION, USED, USER, VISITED
from graph.stores import Store, Transaction

STRONGEST = 8


def profile(store: Store, user: str) -> dict[str, Any]:
    """For apps, contacts and places: how many they have, and the most used of them.

    A contact has an `id` only if it is a user.
    """

    def read(tx: Transaction) -> dict[str, Any]:
        if (record := tx.one(USER, user)) is None:
            raise NotFound("There is no such user.")
        counts = {e: tx.neighbours(e, [user], ("target", "count")) for e in (USED, CALLED, VISITED)}
        installed = tx.neighbours(INSTALLED, [user], ["target"]).unique()
        counts[USED] = counts[USED].join(installed, on="target", how="full", coalesce=True)
        top = {
            edge: rows.fill_null(0).sort(-pl.col("count"), "target").head(STRONGEST)
            for edge, rows in counts.items()
        }
        users = (
            tx.neighbours(IS, top[CALLED]["target"]).sort("target").unique("source", keep="first")
        )
        names = {
            USED: tx.find(APP, "id", top[USED]["target"], ("id", "name")),
            CALLED: users.select(id="source", name="target"),
            VISITED: tx.find(LOCATION, "id", top[VISITED]["target"], ("id", "name")),
        }
        ties = {}
        for name, edge in (("apps", USED), ("contacts", CALLED), ("places", VISITED)):
            rows = top[edge].rename({"target": "id"})
            rows = rows.join(names[edge], on="id", how="left", maintain_order="left")
            rows = rows.with_columns(id="name") if edge is CALLED else rows
            ties[name] = {"total": counts[edge].height, "items": rows.to_dicts()}
        likes = tx.neighbours(LIKES, [user]).sort(-pl.col("score"), "target")
        affinity = likes.drop("source").rename({"target": "category"}).to_dicts()
        return {"id": user, "timezone": record["timezone"], "affinity": affinity, **ties}

    return store.read(read)
