"""A copy of the graph for researchers, in which nothing is named that points to one person."""

import secrets

import polars as pl

from graph import schema
from graph.activities import ACTIVITIES
from graph.backup import Backup
from graph.records import HEAD
from graph.schema import APP, CONTACT, EDGES, EVENTS, LOCATION, NODES, SEGMENT, USER, VISITED
from graph.secret import Secret
from graph.shapes import Edge, Shape
from graph.whole import Tables
from graph.writes.streams import summaries
from graph.writes.totals import packed, undated_rows

SHARED_BY = 3  # people who must share a place, an unlisted app or free text for it to be kept
_ALIASED = (USER, CONTACT, LOCATION, APP)
_OPAQUE = ("device", "recommendation")


def pseudonymised(graph: Tables) -> Backup:
    """The key behind the pseudonyms is thrown away, so two copies cannot be joined on them."""
    secret = Secret(secrets.token_bytes(32))
    undated = {a: undated_rows(a, graph[a.total]) for a in ACTIVITIES.values() if a.total}
    personal = [graph[edge] for edge in EDGES if edge.source is USER] + list(undated.values())
    visits = graph[VISITED].select("source", location="target")
    shared = {
        column: _shared(column, [*personal, visits])
        for column in ("location", "context", "relationship")
    }
    holders = [
        graph[e].select("source", app="target")
        for e in EDGES
        if (e.source, e.target) == (USER, APP)
    ]
    catalogued = graph[APP].filter(pl.col("listed") | pl.col("verdict").is_not_null())["id"]
    public = {"location": set(shared["location"]), "app": {*catalogued, *_shared("app", holders)}}

    def alias(values: pl.Series, kind: str) -> pl.Series:
        names = values.drop_nulls().unique()
        kept = public.get(kind, {""})
        new = [n if n in kept else f"{kind}-{secret.digest('alias', kind + n)[:16]}" for n in names]
        return values.replace_strict(names, pl.Series(new, dtype=pl.String), default=None)

    def hidden(edge: Edge, rows: pl.DataFrame) -> pl.DataFrame:
        ends = {"source": edge.source, "target": edge.target}
        kinds = {end: n.name.lower() for end, n in ends.items() if n in _ALIASED}
        kinds |= {name: name for name in (*_OPAQUE, "location")}
        if edge in EVENTS:
            kinds["id"] = "event"
        changes: list[pl.Series | pl.Expr] = [
            alias(rows[name], kind) for name, kind in kinds.items() if name in rows.columns
        ]
        if "context" in rows.columns:
            common = pl.element().is_in(shared["context"].implode())
            changes.append(pl.col("context").list.filter(common))
        if "relationship" in rows.columns:
            common = pl.col("relationship").is_in(shared["relationship"].implode())
            changes.append(pl.when(common).then("relationship"))
        return rows.with_columns(changes)

    tables: Tables = {shape: rows.clear() for shape, rows in graph.items()}
    tables |= {node: graph[node] for node in NODES}
    tables[HEAD] = graph[HEAD].with_columns(
        sealed=None, snapshot=None, position=0, erased_at=0, expired=None
    )
    tables[USER] = graph[USER].select(alias(graph[USER]["id"], "user"), "timezone")
    tables[CONTACT] = alias(graph[CONTACT]["id"], "contact").to_frame()
    named = pl.col("id").is_in(list(public["app"]))
    tables[APP] = graph[APP].select(
        alias(graph[APP]["id"], "app"), pl.when(named).then(pl.exclude("id"))
    )
    tables[SEGMENT] = graph[SEGMENT].with_columns(pl.when(pl.col("size") >= SHARED_BY).then("name"))
    known = pl.col("id").is_in(shared["location"].implode())
    tables[LOCATION] = graph[LOCATION].select(
        alias(graph[LOCATION]["id"], "location"),
        "kind",
        *(pl.when(known).then(name) for name in ("name", "lat", "lon")),
    )
    tables |= {edge: hidden(edge, graph[edge]) for edge in EDGES}
    tables |= _streams(tables[schema.CONTEXT_EVENT], secret)
    tables |= {shape: graph[shape].clear() for shape in (schema.RULE, schema.HAS_RULE)}
    for activity, rows in undated.items():
        assert activity.total
        parts = packed(activity, hidden(activity.total, rows))
        totals = tables[activity.total].drop("undated")
        tables[activity.total] = totals.join(parts, on=activity.total.key, how="left")
    return Backup(dict(map(_in_order, tables.items())), secrets.token_bytes(32), {})


def _streams(readings: pl.DataFrame, secret: Secret) -> Tables:
    """A key or value that few people share, such as a Wi-Fi name, gets a pseudonym."""

    def hidden(column: str, kind: str, shown: str) -> pl.Expr:
        rare = set(readings[column].unique()) - set(_shared(column, [readings]))
        names = {name: f"{kind}-{secret.digest('alias', kind + name)[:16]}" for name in rare}
        return pl.col(column).replace_strict(names, default=pl.col(shown), return_dtype=pl.String)

    readings = readings.with_columns(pair=pl.col("target") + "=" + pl.col("value"))
    readings = readings.with_columns(
        target=hidden("target", "sensor", "target"), value=hidden("pair", "value", "value")
    ).drop("pair")
    return {
        schema.CONTEXT_EVENT: readings,
        schema.SENSOR: readings.select(id=pl.col("target").unique()),
        schema.SENSED: summaries(readings.with_columns(since=pl.lit(None, schema.TIME.value))),
    }


def _shared(column: str, frames: list[pl.DataFrame]) -> pl.Series:
    values = pl.concat(
        rows.explode(column, empty_as_null=False) if rows.schema[column] == pl.List else rows
        for rows in (frame.select("source", column) for frame in frames if column in frame.columns)
    )
    people = values.drop_nulls().group_by(column).agg(pl.col("source").n_unique())
    return people.filter(pl.col("source") >= SHARED_BY)[column]


def _in_order(table: tuple[Shape, pl.DataFrame]) -> tuple[Shape, pl.DataFrame]:
    """The order of the real ids would give them away."""
    shape, rows = table
    return shape, rows.cast(pl.Schema(shape.schema(rows.columns))).sort(shape.key)
