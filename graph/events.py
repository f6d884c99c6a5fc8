"""Live events: a batch is stored in one transaction, all or none."""

import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from graph import tables, writes
from graph.activities import ACTIVITIES
from graph.errors import Forbidden, InvalidInput
from graph.files import read_records
from graph.files.reading import ENDS_EARLY
from graph.holdings import holdings
from graph.installation import Installation
from graph.intervals import first_reversed
from graph.schema import TIME
from graph.stores import Transaction
from graph.writes.totals import PAIR

_CLOCK_SLACK = timedelta(minutes=1)
# Like any event, a reading without a time is of now.
_CONTEXT = tables.CONTEXT.requiring("time", False)
TYPES = {
    "install": tables.INSTALLS,
    "usage": tables.USAGE,
    "call": tables.CALLS,
    "visit": tables.VISITS,
    "context": _CONTEXT,
    **dict.fromkeys(tables.REACTIONS, tables.FEEDBACK),
}


type Batch = dict[str, pl.DataFrame]  # prepared rows, by table


def store_events(site: Installation, events: Sequence[Mapping[str, Any]]) -> int:
    """Returns how many were new. Each event's `type` is one of `TYPES`."""
    return store_batches(site, [prepare_events(site, events)])[0]


def store_batches(site: Installation, batches: Sequence[Batch]) -> list[int]:
    """In one transaction. Returns how many of each batch's events were new."""
    _ = site.secret  # made in a transaction of its own
    tables = {}
    for name in ACTIVITIES:
        if parts := [batch[name] for batch in batches if name in batch]:
            rows = pl.concat(parts)
            tables[name] = rows.unique("id", keep="first") if len(parts) > 1 else rows

    def write(tx: Transaction) -> Batch:
        new = {name: writes.write(site, tx, name, rows) for name, rows in tables.items()}
        if stored := sum(rows.height for rows in new.values()):
            users = sorted({user for rows in new.values() for user in rows["source"]})
            tx.append("events", _states(tx, new), users=users, changes=stored)
            if "feedback" in new and (shown := _showings(new["feedback"])):
                tx.append("shown", shown, users=sorted(shown))
        return new

    unclaimed = {(name, id) for name, rows in site.store.write(write).items() for id in rows["id"]}
    counts = []
    for batch in batches:
        own = unclaimed & {(name, id) for name, rows in batch.items() for id in rows["id"]}
        unclaimed -= own
        counts.append(len(own))
    return counts


def prepare_events(
    site: Installation, events: Sequence[Mapping[str, Any]], only_for: str | None = None
) -> Batch:
    places = defaultdict(list)
    for place, event in enumerate(events):
        places[TYPES[event["type"]].name].append(place)
    prepared, arrivals = {}, _arrivals(events)
    for name in (name for name in ACTIVITIES if name in places):
        table = TYPES[events[places[name][0]]["type"]]
        skip = None if table is tables.FEEDBACK else "type"
        records = [{k: v for k, v in events[place].items() if k != skip} for place in places[name]]
        reading = read_records(records, table, "events")
        if reading.problems.height:
            row, _, message = reading.problems.row(0)
            raise InvalidInput(f"events[{places[name][row]}]: {message}")
        rows = reading.frame
        if only_for is not None and set(rows["user"]) != {only_for}:
            raise Forbidden("This token is for another user.")
        if rows["time"].has_nulls():
            # It happens now, and is never a repeat of another event.
            fresh = pl.Series([uuid.uuid7().hex for _ in range(rows.height)])
            now = pl.Series([arrivals[place] for place in places[name]], dtype=TIME.value)
            rows = rows.with_columns(
                id=pl.coalesce("id", pl.when(pl.col("time").is_null()).then(fresh)),
                time=pl.coalesce("time", now),
            )
        if table is _CONTEXT and (row := _ending_early(site, rows)) is not None:
            raise InvalidInput(f"events[{places[name][row]}]: {ENDS_EARLY}")
        prepared[name] = _not_after_now(writes.prepare(site, table, rows))
    return prepared


def _ending_early(site: Installation, readings: pl.DataFrame) -> int | None:
    """The reader could not check those that have just been given their time."""
    if readings["end"].null_count() == readings.height:
        return None
    early = readings.filter(pl.col("end") < pl.col("time"), naive=False, end_naive=False)
    return early["row"][0] if early.height else first_reversed(site, readings)


def _not_after_now(rows: pl.DataFrame) -> pl.DataFrame:
    """A phone whose clock is years ahead would overrule all that the person does until then."""
    now = datetime.now(UTC)
    if rows["time"].le(now).all():
        return rows
    # A time without an offset is not placed yet, and clocks run up to 14 hours ahead of UTC.
    lead = pl.duration(hours=14 * pl.col("naive"), time_unit="ms")
    ahead = pl.col("time") - lead > now + _CLOCK_SLACK
    if "end" in rows.columns:  # an interval may well be planned, as a holiday is
        ahead &= pl.col("end").is_null()
    return rows.with_columns(
        time=pl.when(ahead).then(pl.lit(now, TIME.value)).otherwise("time"),
        naive=pl.col("naive") & ~ahead,
    )


def _arrivals(events: Sequence[Mapping[str, Any]]) -> list[datetime]:
    """Now, but a millisecond earlier for each later event that would undo this one."""
    now = datetime.now(UTC)
    later: dict[str, tuple[bool, datetime]] = {}
    times = []
    for event in reversed(events):
        pair, removes = f"{event.get('user')}/{event.get('app')}", event["type"] == "uninstall"
        removed, time = later.get(pair, (removes, now))
        later[pair] = removes, time - timedelta(milliseconds=removes != removed)
        times.append(later[pair][1])
    return times[::-1]


def _states(tx: Transaction, new: Batch) -> dict[str, dict[str, str]]:
    """For each user and app that changed, oldest first: `has`, `dismissed` or `free`."""
    if "feedback" in new:
        new = {
            **new,
            "feedback": new["feedback"].filter(pl.col("type").is_in(["uninstall", "dismiss"])),
        }
    touched = [new[n].select(*PAIR, "time") for n in ("installs", "usage", "feedback") if n in new]
    states: dict[str, dict[str, str]] = defaultdict(dict)
    if any(rows.height for rows in touched):
        pairs = pl.concat(touched).sort("time", *PAIR).select(PAIR)
        pairs = pairs.unique(keep="last", maintain_order=True)
        held = pairs.join(holdings(tx, pairs), on=PAIR, how="left", maintain_order="left")
        for user, app, dismissed in held.rows():
            states[user][app] = {True: "dismissed", False: "has", None: "free"}[dismissed]
    return states


def _showings(feedback: pl.DataFrame) -> dict[str, list[tuple[str, bool]]]:
    """For each user, oldest first: an app that they were shown, and whether it is a click on it."""
    kind = pl.col("type")
    rows = feedback.filter(kind.is_in(["impression", "click"])).sort("time", kind == "click")
    showings = defaultdict(list)
    for user, app, clicked in rows.select(*PAIR, kind == "click").rows():
        showings[user].append((app, clicked))
    return showings
