"""From the graph to the cases that habits are learned from."""

from collections.abc import Sequence

import polars as pl

from graph.activities import CALLS, USAGE, Activity
from graph.circumstances import with_circumstances
from graph.clock import with_local_time, with_zones
from graph.installation import Installation
from graph.shapes import Edge
from graph.stores import Transaction
from graph.writes.totals import PAIR, undated_rows
from recommender.rules.rule import APP, OUTCOME

_SITUATION = ("count", "location", "context")
_NO_TEXT = pl.lit(None, pl.String)


def read_cases(
    site: Installation, tx: Transaction, users: Sequence[str] | None = None
) -> dict[str, pl.DataFrame]:
    """For each goal, of these people or everyone. A bare total shows no habit, and is left out."""
    calls = _rows(tx, CALLS, users, "outcome", "relationship").rename({"target": "contact"})
    usage = _rows(tx, USAGE, users).filter(
        pl.col("time").is_not_null()
        | pl.col("location").is_not_null()
        | (pl.col("context").list.len() > 0)
    )
    cases = {
        OUTCOME: calls.drop_nulls("outcome").rename({"outcome": "activity"}),
        APP: usage.rename({"target": "activity"}).with_columns(
            contact=_NO_TEXT, relationship=_NO_TEXT
        ),
    }
    return {
        goal: with_circumstances(tx, with_local_time(with_zones(site, tx, rows)))
        for goal, rows in cases.items()
    }


def _rows(
    tx: Transaction, activity: Activity, users: Sequence[str] | None, *details: str
) -> pl.DataFrame:
    def read(edge: Edge, *columns: str) -> pl.DataFrame:
        return tx.scan(edge, columns) if users is None else tx.neighbours(edge, users, columns)

    assert activity.total
    columns = (*PAIR, *_SITUATION, *details)
    events = read(activity.event, *columns, "time", "utc_offset")
    undated = undated_rows(activity, read(activity.total, *PAIR, "undated")).select(columns)
    rows = pl.concat([events, undated], how="diagonal").rename({"source": "user"})
    return rows.filter(pl.col("count") > 0).with_columns(pl.col("context").fill_null([]))
