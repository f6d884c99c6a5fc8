"""Where a person was, and what their sensors said, at a given moment.

`graph.timelines` has the rules. A visit is a reading of `location` that ends after twelve hours.
SENSED and VISITED answer for the present, and single events are read only for the past.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import polars as pl

from graph.schema import CONTEXT_EVENT, SENSED, TEXTS, TIME, VISIT_EVENT, VISITED
from graph.stores import Transaction
from graph.timelines import Timeline
from graph.writes.streams import recent_readings
from graph.writes.totals import PAIR

_PLACE = "location"
_READING = (*PAIR, "time", "end", "value")
_VISIT_LASTS = 12 * 3_600_000
_BETWEEN = "\0"  # which no stored text holds


def with_circumstances(tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    """Fill in `location` and add to `context`, by `user` and `time`. A row's own word wins."""
    moments = _moments(rows)
    unplaced = moments.filter(moments["unplaced"])
    return _joined(rows, moments, [*_readings(tx, moments), *_visits(tx, unplaced)])


def with_readings(tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    """As `with_circumstances`, from the `context` stream alone."""
    moments = _moments(rows)
    return _joined(rows, moments, _readings(tx, moments))


def _moments(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that have a time, by user and time."""
    columns = {
        "user": rows["user"],
        "at": rows["time"].cast(TIME.value).to_physical(),
        "own": rows["context"].cast(TEXTS.value).list.join(_BETWEEN),
        "unplaced": rows["location"].is_null(),
    }
    return pl.DataFrame(columns).with_row_index().drop_nulls(("user", "at")).sort("user", "at")


def _readings(tx: Transaction, moments: pl.DataFrame) -> list[pl.DataFrame]:
    """Enough of each person's stream to decide these moments."""
    first = _first(moments)
    streams = tx.neighbours(SENSED, first, ("source", "since", "recent"))
    if streams.is_empty():
        return []
    if not (past := _looking_back(first, streams["source"], streams["since"])):
        return [recent_readings(tx, streams)[_READING]]
    recent = recent_readings(tx, streams.filter(~pl.col("source").is_in(past)))
    return [recent[_READING], tx.neighbours(CONTEXT_EVENT, past, _READING)]


def _visits(tx: Transaction, moments: pl.DataFrame) -> list[pl.DataFrame]:
    first = _first(moments)
    totals = tx.neighbours(VISITED, first, (*PAIR, "last"))
    if not totals["last"].count():
        return []
    visits = totals.rename({"last": "time"})
    if past := _looking_back(first, totals["source"], totals["last"]):
        visits = pl.concat([visits, tx.neighbours(VISIT_EVENT, past, visits.columns)])
    users, places, times = visits.drop_nulls()
    ends = (times.to_physical() + _VISIT_LASTS).cast(TIME.value)
    keys = pl.Series([_PLACE]).new_from_index(0, len(users))
    return [pl.DataFrame(dict(zip(_READING, (users, keys, times, ends, places), strict=True)))]


def _first(moments: pl.DataFrame) -> dict[str, int]:
    starts = moments.filter(moments["user"].is_first_distinct())
    return dict(zip(starts["user"], starts["at"], strict=True))


def _looking_back(first: dict[str, int], users: pl.Series, marks: pl.Series) -> list[str]:
    """Those whose first moment is before one of their marks."""
    pairs = zip(users, marks.to_physical(), strict=True)
    return sorted({user for user, mark in pairs if mark and first[user] < mark})


def _joined(rows: pl.DataFrame, moments: pl.DataFrame, parts: list[pl.DataFrame]) -> pl.DataFrame:
    if not parts:
        return rows
    places: list[str | None] = [None] * rows.height
    added: list[str | None] = [None] * rows.height
    for index, place, pairs in _found(moments, pl.concat(parts)):
        places[index], added[index] = place, pairs
    sensed = pl.Series(added, dtype=pl.String).str.split(_BETWEEN)
    return rows.with_columns(
        location=pl.coalesce("location", pl.Series(places, dtype=pl.String)),
        context=pl.concat_list(
            pl.col("context").cast(TEXTS.value).fill_null([]), pl.lit(sensed).fill_null([])
        ),
    )


def _found(
    moments: pl.DataFrame, readings: pl.DataFrame
) -> Iterator[tuple[int, str | None, str | None]]:
    """For each moment of a person with readings: its index, its place, and the pairs to add."""
    ordered = pl.DataFrame([column.to_physical() for column in readings]).sort("source")
    people = groupby(moments["user", "index", "at", "own"].iter_rows(), itemgetter(0))
    for user, stream in groupby(ordered.iter_rows(), itemgetter(0)):
        timeline, pairs, stated = Timeline(row[1:] for row in stream), None, None
        for _, index, at, own in next(theirs for name, theirs in people if name == user):
            if timeline.advance(at) or own != stated:
                pairs, stated = _unsaid(timeline.values, own), own
            yield index, timeline.values.get(_PLACE), pairs


def _unsaid(values: dict[str, str], own: str | None) -> str | None:
    said = {_PLACE, *(pair.partition("=")[0] for pair in own.split(_BETWEEN))} if own else {_PLACE}
    return _BETWEEN.join([f"{key}={values[key]}" for key in sorted(values.keys() - said)]) or None
