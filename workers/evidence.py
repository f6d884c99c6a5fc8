"""From the graph to the frames that the learners take."""

from datetime import timedelta

import polars as pl

from graph import schema
from graph.activities import USAGE
from graph.circumstances import with_readings
from graph.clock import with_local_time
from graph.holdings import holdings
from graph.installation import Installation
from graph.safety import on_offer
from graph.stores import Transaction
from graph.writes.totals import PAIR, has_expired_part, undated_rows
from recommender.context import LOCATION, clock_columns
from recommender.evidence import SCHEMAS, Evidence

_NAMES = {"source": "user", "target": "app"}
_MEMORY = timedelta(days=30)
_SITUATION = (*PAIR, "count", "location", "context")


def read_evidence(site: Installation, tx: Transaction, *, predicted: bool = True) -> Evidence:
    used = tx.scan(schema.USED)
    installs = tx.scan(schema.INSTALLED, (*PAIR, "time")).group_by(PAIR).agg(pl.max("time"))
    users_by_contact = tx.scan(schema.IS).rename({"source": "target", "target": "contact"})
    calls = (
        tx.scan(schema.CALLED, (*PAIR, "count", "seconds"))
        .join(users_by_contact, on="target")
        .filter(pl.col("source") != pl.col("contact"))
        .group_by("contact", user="source")
        .agg(pl.sum("count"), pl.sum("seconds").round(3))
    )
    visits = tx.scan(schema.VISITED, (*PAIR, "count"))
    frames = {
        # An export does not carry the times of expired events, and must give the same lists.
        "usage": used.rename(_NAMES).with_columns(pl.when(~has_expired_part()).then("first")),
        "installs": installs.rename(_NAMES),
        "hidden": holdings(tx).rename(_NAMES),
        "dismissed": tx.scan(schema.DISMISSED).rename(_NAMES),
        "ignored": _ignored(tx.scan(schema.FEEDBACK_EVENT, (*PAIR, "type", "time"))).rename(_NAMES),
        "calls": calls,
        "visits": visits.rename({"source": "user", "target": "location"}),
        "contexts": read_contexts(site, tx, used),
        # Nodes are read last, so that they include the ends of edges written meanwhile.
        "users": tx.scan(schema.USER, ["id"]),
        "locations": tx.scan(schema.LOCATION),
        "texts": tx.scan(schema.APP, list(SCHEMAS["texts"])),
        "apps": read_apps(
            tx, "name", "popularity", "listed", "offered", predicted=predicted
        ).with_columns(offered=on_offer(pl.col("listed").any())),
    }
    known = pl.col("user").is_in(frames["users"]["id"].implode())  # unless erased meanwhile
    for name, frame in frames.items():
        frames[name] = frame.filter(known) if "user" in frame.columns else frame
    return Evidence(**{name: frame.select(list(SCHEMAS[name])) for name, frame in frames.items()})


def read_apps(tx: Transaction, *columns: str, predicted: bool = True) -> pl.DataFrame:
    """Every app's id, these columns, and its `categories`, the main one first."""
    labels = tx.scan(schema.IN_CATEGORY).filter(predicted | ~pl.col("predicted"))
    lists = labels.group_by(id="source").agg(categories=pl.col("target").sort_by("position"))
    apps = tx.scan(schema.APP, ("id", *columns)).join(lists, on="id", how="left")
    return apps.with_columns(pl.col("categories").fill_null([]))


def read_contexts(site: Installation, tx: Transaction, used: pl.DataFrame) -> pl.DataFrame:
    """How often each user used each app at each place, time of day and other circumstance."""
    zones = tx.scan(schema.USER, ("id", "timezone")).rename({"id": "source"})
    zones = zones.with_columns(pl.col("timezone").fill_null(site.settings.timezone.key))
    events = tx.scan(schema.USAGE_EVENT, (*_SITUATION, "time", "utc_offset"))
    if tx.count(schema.SENSED):
        sensed = with_readings(tx, events.rename({"source": "user"}))
        events = events.with_columns(sensed["context"])
    events = with_local_time(events.join(zones, on="source"))
    clock = events.select(*PAIR, "count", *clock_columns(pl.col("local")))
    rows = pl.concat([events.select(_SITUATION), undated_rows(USAGE, used).select(_SITUATION)])
    kept = _counted(rows.lazy().explode("context", empty_as_null=False), "context")
    pair = pl.col("value").str.splitn("=", 2).struct.rename_fields(["key", "value"]).struct.unnest()
    parts = [
        kept.with_columns(pair),
        _counted(rows.lazy(), LOCATION),
        *(_counted(clock.lazy(), name) for name in clock.drop(*PAIR, "count").columns),
    ]
    totals = pl.concat(parts).group_by(*PAIR, "key", "value").agg(pl.sum("count"))
    return totals.rename(_NAMES).collect()


def _ignored(feedback: pl.DataFrame) -> pl.DataFrame:
    """Impressions since the pair's last click, within the person's last month of feedback."""
    time = pl.col("time")
    clicked = time.filter(pl.col("type") == "click").max().over(PAIR)
    lapsed = time <= pl.max_horizontal(clicked, time.max().over("source") - _MEMORY)
    shown = feedback.filter(pl.col("type") == "impression", ~lapsed.fill_null(False))
    return shown.group_by(PAIR).len("count")


def _counted(rows: pl.LazyFrame, column: str) -> pl.LazyFrame:
    totals = rows.drop_nulls(column).group_by(*PAIR, column).agg(pl.sum("count"))
    return totals.select(*PAIR, "count", key=pl.lit(column), value=column)
