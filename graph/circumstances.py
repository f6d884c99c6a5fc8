"""Where a person was, and what their sensors said, at a given moment.

A reading holds from its time until its `end`, else until the next reading of its key, else for a
day. Where several hold, the one that began last applies, so a long interval resumes after a
shorter one inside it. A visit is a reading of `location` that ends after twelve hours.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter

import polars as pl

from graph.schema import CONTEXT_EVENT, SENSED, TIME, VISIT_EVENT, VISITED
from graph.stores import Transaction
from graph.writes.streams import recent_readings
from graph.writes.totals import PAIR

_HOUR = 3_600_000
_READING_LASTS, _VISIT_LASTS = 24 * _HOUR, 12 * _HOUR
_PLACE = "location"
_READING = (*PAIR, "time", "end", "value")
_CHANGES = pl.Schema({"stream": pl.UInt32(), "at": pl.Int64(), "value": pl.String()})

type Span = tuple[int, int, str]  # start and stop in epoch milliseconds, and a value


def with_circumstances(tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    """Fill in `location` and add to `context`, by `user` and `time`. A row's own word wins."""
    dated = rows.select("user", "time", "location").drop_nulls("time")
    unplaced = dated.filter(pl.col("location").is_null())
    return _joined(rows, pl.concat([_readings(tx, dated), _visits(tx, unplaced)]))


def with_readings(tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    """As `with_circumstances`, from the `context` stream alone."""
    return _joined(rows, _readings(tx, rows.select("user", "time").drop_nulls()))


def _readings(tx: Transaction, moments: pl.DataFrame) -> pl.DataFrame:
    """Enough of each person's stream to decide these moments."""
    streams = tx.neighbours(SENSED, moments["user"].unique(), ("source", "since", "recent"))
    if streams.is_empty():
        return pl.DataFrame(schema=CONTEXT_EVENT.schema(_READING))
    earlier = _looking_back(moments, streams.select("source", "since"))
    if not earlier:
        return recent_readings(tx, streams).select(_READING)
    recent = recent_readings(tx, streams.filter(~pl.col("source").is_in(earlier)))
    return pl.concat([recent.select(_READING), tx.neighbours(CONTEXT_EVENT, earlier, _READING)])


def _visits(tx: Transaction, moments: pl.DataFrame) -> pl.DataFrame:
    visits = tx.neighbours(VISITED, moments["user"].unique(), (*PAIR, "last"))
    visits = visits.drop_nulls().rename({"last": "time"})
    if earlier := _looking_back(moments, visits.select("source", "time")):
        visits = pl.concat([visits, tx.neighbours(VISIT_EVENT, earlier, visits.columns)])
    end = pl.col("time") + pl.duration(milliseconds=_VISIT_LASTS, time_unit="ms")
    return visits.select("source", target=pl.lit(_PLACE), time="time", end=end, value="target")


def _looking_back(moments: pl.DataFrame, marks: pl.DataFrame) -> list[str]:
    """The people who have a moment before one of their marks, which are a user and a time."""
    if marks.is_empty():
        return []
    first = dict(moments.group_by("user").agg(pl.min("time").dt.epoch("ms")).iter_rows())
    times = marks.drop_nulls().select(pl.first(), pl.last().dt.epoch("ms")).iter_rows()
    return sorted({user for user, mark in times if first[user] < mark})


def _joined(rows: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    if readings.is_empty():
        return rows
    streams, changes = _timelines(readings)
    key, pair = pl.col("key"), pl.col("key") + "=" + pl.col("value")
    numbered = rows.lazy().with_row_index("_row")
    stated = (
        numbered.select("_row", key=pl.col("context").cast(pl.List(pl.String)))
        .explode("key", empty_as_null=False)
        .with_columns(key=key.str.splitn("=", 2).struct[0])
    )
    found = (
        numbered.select("_row", "user", at=pl.col("time").cast(TIME.value).dt.epoch("ms"))
        .drop_nulls()
        .sort("at")
        .join(streams.lazy(), on="user", maintain_order="left")
        .join_asof(changes.lazy(), on="at", by="stream", check_sortedness=False)
        .drop_nulls("value")
        .join(stated, on=("_row", "key"), how="anti")
        .group_by("_row")
        .agg(
            _place=pl.col("value").filter(key == _PLACE).first(), _pairs=pair.filter(key != _PLACE)
        )
    )
    own = pl.col("context").cast(pl.List(pl.String)).fill_null([])
    return (
        numbered.join(found, on="_row", how="left", maintain_order="left")
        .with_columns(
            location=pl.coalesce("location", "_place"),
            context=pl.concat_list(own, pl.col("_pairs").fill_null([])).list.sort(),
        )
        .select(rows.columns)
        .collect()
    )


def _timelines(readings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A number for each person's key, and the moments at which its value changes."""
    ordered = readings.with_columns(pl.col("time", "end").dt.epoch("ms")).sort(*PAIR, "time")
    streams: list[tuple[str, str]] = []
    numbers: list[int] = []
    moments: list[int] = []
    values: list[str | None] = []
    for stream, rows in groupby(ordered.iter_rows(), itemgetter(0, 1)):
        for at, value in _changes(_spans([row[2:] for row in rows])):
            numbers.append(len(streams))
            moments.append(at)
            values.append(value)
        streams.append(stream)
    names = pl.DataFrame(streams, {"user": pl.String, "key": pl.String}, orient="row")
    changes = pl.DataFrame([numbers, moments, values], _CHANGES, orient="col")
    return names.with_row_index("stream"), changes


def _spans(readings: list[tuple[int, int | None, str]]) -> list[Span]:
    """By start. Of those that begin together, the shortest comes last, and so applies."""
    following = dict(pairwise(time for time, _, _ in readings))
    spans = [
        (time, end or (later if later > time else time + _READING_LASTS), value)
        for time, end, value in readings
        for later in (following.get(time, time),)
    ]
    return sorted(spans, key=lambda span: (span[0], -span[1], span[2]))


def _changes(spans: Iterable[Span]) -> Iterator[tuple[int, str | None]]:
    """One sweep, with a stack of the spans that have begun and may still hold."""
    begun: list[tuple[int, str]] = []

    def endings(until: float) -> Iterator[tuple[int, str | None]]:
        while begun and (stop := begun[-1][0]) <= until:
            while begun and begun[-1][0] <= stop:
                begun.pop()
            if stop < until:
                yield stop, begun[-1][1] if begun else None

    for start, stop, value in spans:
        yield from endings(start)
        begun.append((stop, value))
        yield start, value
    yield from endings(math.inf)
