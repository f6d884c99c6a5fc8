"""From a table as it was read to rows that are safe to store, and in one fixed order."""

import hashlib

import polars as pl

from graph.activities import ACTIVITIES, ID_SEPARATOR, Activity
from graph.contacts import contact_ids, hide_numbers, hide_numbers_in_text
from graph.files.reading import as_typed
from graph.installation import Installation
from graph.tables import APPS, BLOCKLIST, CAUTIONS, INVENTORIES, RULES, USERS, VERSIONS, Kind, Table
from graph.writes import rule_rows
from graph.writes.blocks import entries
from graph.writes.inventory_rows import as_records
from graph.writes.version_rows import newest, normalised


def prepare(site: Installation, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Hash contacts, identify events, and merge rows that describe the same node."""
    if table is RULES:
        return rule_rows.as_records(site, rows)
    rows = rows.drop("row").with_columns(
        hide_numbers(site, rows["extra"]),
        *(contact_ids(site, rows[c.name]) for c in table.columns if c.kind is Kind.CONTACT),
    )
    if "relationship" in rows.columns:
        rows = rows.with_columns(hide_numbers_in_text(site, rows["relationship"]))
    if "key" in rows.columns:
        rows = _as_context(site, rows)
    if activity := ACTIVITIES.get(table.name):
        return _identified(activity, rows)
    if table is BLOCKLIST:
        return entries(rows)
    if table is INVENTORIES:
        return as_records(rows)
    if table is VERSIONS:
        return normalised(rows).sort("app", "turn", "version_code")
    rows = rows.rename({"extra": "attributes"})
    if table is APPS:
        listed = pl.lit(is_catalogue(rows) or None, pl.Boolean)
        rows = normalised(_one_row_each(newest(rows)))
        return rows.rename({"vouch_fault": "fault"}).with_columns(listed=listed)
    rows = _one_row_each(rows)
    if table is USERS:
        kinds = pl.col("rule_out").list.eval(pl.element().str.to_lowercase())
        ruled_out = kinds.list.filter(pl.element() != "none").list.unique().list.sort()
        rows = rows.with_columns(ruled_out=ruled_out).drop("rule_out")
    return rows


def is_catalogue(apps: pl.DataFrame) -> bool:
    """Not if every app is malicious or failed its analysis, or has a verdict and little else."""
    offers = ("category", "description", "permissions", "popularity", "icon", "url", "offered")
    only_verdicts = not apps["verdict"].has_nulls() and not any(apps[n].count() for n in offers)
    barred = apps["verdict"].eq_missing("malicious") | apps["vouch_fault"].is_not_null()
    return not (only_verdicts or barred.all())


def _as_context(site: Installation, readings: pl.DataFrame) -> pl.DataFrame:
    """Keys and values spelled, and their numbers hidden, as in an event's own context."""
    keys = hide_numbers_in_text(site, readings["key"].str.to_lowercase().str.replace_all("=", "_"))
    pairs = readings.select(pl.concat_list(pl.lit(keys) + "=" + as_typed(pl.col("value"))))
    hidden = hide_numbers(site, pairs.to_series()).list.first()
    return readings.with_columns(key=keys, value=hidden.str.splitn("=", 2).struct[1])


def _identified(activity: Activity, rows: pl.DataFrame) -> pl.DataFrame:
    """An event's id is its own, or a hash of its content and its number among identical rows."""
    rows = rows.rename(
        {"user": "source", activity.target: "target", "extra": "context", "offset": "utc_offset"}
    ).with_columns(pl.col("utc_offset").cast(pl.Int64))
    if "count" in rows.columns:
        rows = rows.with_columns(pl.col("count").fill_null(1))
    # Stored ids depend on this spelling: changing it would count old files a second time.
    parts = [pl.col("source", "target"), pl.col("time").dt.epoch("ms")]
    parts += [_spelled(name, rows.schema[name]).fill_null("") for name in sorted(activity.details)]
    rows = rows.with_columns(content=pl.concat_str(parts, separator="\x1f", ignore_nulls=True))
    rows = rows.sort("source", "target", "time", "content", "utc_offset")

    unnamed = rows["id"].is_null() & rows["time"].is_not_null()
    numbered = rows.filter(unnamed).select(
        pl.concat_str("content", pl.int_range(pl.len()).over("content"), separator="\x1f")
    )
    digests = [
        hashlib.blake2b(text, digest_size=12).hexdigest()
        for chunk in numbered.iter_slices(100_000)
        for text in chunk.to_series().cast(pl.Binary).to_list()
    ]
    ids = rows["id"].scatter(unnamed.arg_true(), pl.Series(digests, dtype=pl.String))
    # Two people's devices may both number their events from 1.
    rows = rows.with_columns(id=rows["source"] + ID_SEPARATOR + ids)
    return rows.filter(pl.col("id").is_null() | pl.col("id").is_first_distinct()).drop("content")


def _spelled(name: str, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_temporal():
        return pl.col(name).dt.epoch("ms").cast(pl.String)
    if dtype == pl.Float64:
        return (pl.col(name) * 1000).round().cast(pl.Int64).cast(pl.String)
    return pl.col(name).list.join("\x1e") if dtype == pl.List else pl.col(name).cast(pl.String)


def _one_row_each(rows: pl.DataFrame) -> pl.DataFrame:
    """Where rows for one id disagree, the cautious value wins, whatever their order."""
    repeated = rows["id"].is_duplicated()
    if not repeated.any():
        return rows.sort("id")

    def merged(name: str) -> pl.Expr:
        values = pl.col(name).drop_nulls()
        if name == "max_sdk":
            alike = pl.col(name).filter(pl.col("permissions").is_not_null()).n_unique() == 1
            return pl.when(alike).then(values.first())
        if rows.schema[name] == pl.List:
            union = values.explode(empty_as_null=False).unique().sort().implode()
            return pl.when(values.n_unique() > 1).then(union).otherwise(values.first())
        if name == "verdict":
            # A benign verdict holds for one set of permissions alone.
            holds = (values.max() == "malicious") | (
                pl.col("permissions").drop_nulls().n_unique() < 2
            )
            return pl.when(holds).then(values.max())
        if name == "caution":
            return values.cast(pl.Enum(CAUTIONS)).max().cast(pl.String)
        return values.min() if name in ("offered", "target_sdk") else values.max()

    together = rows.filter(repeated).group_by("id").agg(map(merged, rows.drop("id").columns))
    return pl.concat([rows.filter(~repeated), together.select(rows.columns)]).sort("id")
