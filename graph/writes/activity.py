"""Things that people did: each event is stored once, and folded into its relationship."""

import polars as pl

from graph.activities import CONTEXT, INSTALLS, Activity
from graph.clock import place_naive_ends, place_naive_times, with_zones
from graph.installation import Installation
from graph.records import EXPIRED
from graph.schema import CONTACT, LOCATION
from graph.stores import Transaction
from graph.writes.inventory import write_feedback, write_installs
from graph.writes.people import meet_contacts, meet_users
from graph.writes.streams import add_to_streams
from graph.writes.tallies import add_to_tallies
from graph.writes.totals import add_to_totals


def write_activity(
    site: Installation,
    tx: Transaction,
    activity: Activity,
    rows: pl.DataFrame,
    scope: tuple[str, ...],
) -> pl.DataFrame:
    """If the rows are inventories, `scope` names the columns that say what each is all of."""
    event = activity.event
    if erased := meet_users(site, tx, rows["source"]):
        rows = rows.filter(~pl.col("source").is_in(erased))
    rows = _in_real_time(site, tx, rows)
    new = _unseen(tx, activity, rows)
    if event.target is CONTACT:
        new = new.filter(~pl.col("target").is_in(meet_contacts(site, tx, new["target"])))
    else:
        tx.ensure(event.target, new["target"])
    if "location" in new.columns:
        tx.ensure(LOCATION, new["location"])

    tx.upsert(event, new.drop_nulls("time").select(list(event.columns)))
    if activity.total:
        add_to_totals(tx, activity, new)
        return new
    if activity is CONTEXT:
        add_to_streams(tx, new)
        return new
    add_to_tallies(tx, new)
    if activity is INSTALLS:
        # An inventory is the whole truth, including installs that were reported before.
        write_installs(tx, rows if scope else new, scope)
    else:
        write_feedback(tx, new)
    return new


def expired_ids(activity: Activity) -> pl.Expr:
    """How an event that retention has removed is remembered."""
    return (f"{activity.table.name}:" + pl.col("id")).alias("id")


def _unseen(tx: Transaction, activity: Activity, rows: pl.DataFrame) -> pl.DataFrame:
    dated = rows.drop_nulls("time")
    if dated.is_empty():
        return rows
    seen = pl.col("id").is_in(tx.find(activity.event, "id", dated["id"], ["id"])["id"].implode())
    if tx.head()["expired"]:
        gone = tx.get(EXPIRED, dated.select(expired_ids(activity)), ["id"])
        seen |= expired_ids(activity).is_in(gone["id"].implode())
    return rows.filter(pl.col("time").is_null() | ~seen)


def _in_real_time(site: Installation, tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    if not any(rows[name].any() for name in ("naive", "end_naive") if name in rows.columns):
        return rows
    rows = place_naive_times(with_zones(site, tx, rows, "source"))
    if "end" not in rows.columns:
        return rows
    # A time that daylight saving skips is moved forward, and may pass its end.
    return place_naive_ends(rows).with_columns(pl.col("end").clip(pl.col("time")))
