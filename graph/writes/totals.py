"""The totals on USED, CALLED and VISITED.

total = its dated events + its undated part. The undated part is a JSON list of the rows that
came without a time, and of one `vouch_expired` row that sums up the events removed by retention.
"""

import polars as pl

from graph.activities import Activity
from graph.stores import Transaction

PAIR = ("source", "target")
_PART = (*PAIR, "vouch_expired")


def undated_rows(activity: Activity, totals: pl.DataFrame) -> pl.DataFrame:
    """The rows inside these totals' `undated` column."""
    fields = {**activity.event.schema(activity.details), "vouch_expired": pl.Boolean()}
    parts = pl.col("undated").str.json_decode(pl.List(pl.Struct(fields)))
    rows = totals.drop_nulls("undated").select(*PAIR, parts)
    return (
        rows.explode("undated", empty_as_null=False)
        .unnest("undated")
        .with_columns(pl.col("vouch_expired").fill_null(False), pl.col("context").fill_null([]))
    )


def has_expired_part() -> pl.Expr:
    """Whether retention has removed any of a total's events."""
    return pl.col("undated").str.contains(',"vouch_expired":true', literal=True).fill_null(False)


def add_to_totals(tx: Transaction, activity: Activity, rows: pl.DataFrame) -> None:
    """Dated rows add to their total. Undated rows replace the undated rows that it had."""
    assert activity.total
    amounts = _amounts(activity)
    stored = tx.get(activity.total, rows.select(PAIR).unique(maintain_order=True))
    terms = [
        stored.select(*PAIR, *amounts, "first", "last"),
        rows.select(*PAIR, *amounts, first="time", last="time"),
    ]
    undated = stored.select(*PAIR, "undated")
    if rows["time"].has_nulls():
        new = rows.filter(pl.col("time").is_null())
        new = new.with_columns(pl.col("vouch_expired").fill_null(False))
        old = undated_rows(activity, stored)
        terms.append(old.join(new, on=_PART, how="semi").select(*PAIR, -pl.col(amounts)))
        kept = old.join(new, on=_PART, how="anti")
        undated = packed(activity, pl.concat([kept, new.select(kept.columns)]))
    totals = (
        pl.concat(terms, how="diagonal")
        .group_by(PAIR)
        # Rounding keeps a total free of the order in which its terms were added.
        .agg(pl.col(amounts).sum().round(3), pl.min("first"), pl.max("last"))
        .join(undated, on=PAIR, how="left")
    )
    tx.upsert(activity.total, totals.sort(PAIR))


def fold_into_totals(tx: Transaction, activity: Activity, events: pl.DataFrame) -> None:
    """Account for these events in the undated part, so that they can be deleted."""
    assert activity.total
    old = undated_rows(activity, tx.get(activity.total, events.select(PAIR).unique()))
    expired = events.select(*PAIR, *_amounts(activity), vouch_expired=True, context=[])
    rows = pl.concat([old, expired], how="diagonal_relaxed")
    tx.upsert(activity.total, packed(activity, rows))


def _amounts(activity: Activity) -> list[str]:
    return [name for name in ("count", "seconds") if name in activity.details]


def packed(activity: Activity, rows: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `undated_rows`."""
    amounts = _amounts(activity)
    summed = rows.group_by(pl.exclude(amounts)).agg(pl.col(amounts).sum().round(3))
    text = pl.struct(*activity.details, "vouch_expired").struct.json_encode()
    # Most fields of most rows are empty. `count` comes first, and is always there.
    brief = text.str.replace_all(r',"\w+":(null|false|\[\])', "")
    parts = summed.select(*PAIR, undated=brief).sort(*PAIR, "undated")
    return (
        parts.group_by(PAIR)
        .agg("[" + pl.col("undated").str.join(",") + "]")
        .rename({"literal": "undated"})
    )
