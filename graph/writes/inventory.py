"""What people have installed, removed and dismissed. The later time wins, in any order."""

from datetime import UTC, datetime

import polars as pl

from graph.inventories import HELD, record_inventories
from graph.schema import DISMISSED, INSTALLED, TIME, UNINSTALLED
from graph.shapes import Edge
from graph.stores import Transaction
from graph.writes.totals import PAIR

_DEVICE = pl.col("device").fill_null("")


def write_installs(tx: Transaction, rows: pl.DataFrame, scope: tuple[str, ...]) -> None:
    rows = rows.with_columns(_DEVICE).select(list(INSTALLED.columns))
    pairs = rows.select(PAIR).unique()
    rows = _marked(rows, tx.get(UNINSTALLED, pairs))
    # An inventory, or a row without a time, speaks of the present: it overrules a removal.
    overrules = pl.col("removed") & (pl.col("time").is_null() | bool(scope))
    rows = rows.filter(overrules | ~pl.col("removed"))
    rows = rows.with_columns(time=pl.when(overrules).then(_now()).otherwise("time"))
    if scope:
        _replace(tx, rows.drop("removed"), scope)
    else:
        _keep_latest(tx, INSTALLED, rows.drop("removed"))


def _replace(tx: Transaction, rows: pl.DataFrame, scope: tuple[str, ...]) -> None:
    before = tx.neighbours(INSTALLED, rows["source"], HELD).join(rows, on=scope, how="semi")
    gone = before.select(INSTALLED.key).join(rows, on=INSTALLED.key, how="anti")
    tx.delete(INSTALLED, gone)
    _keep_latest(tx, INSTALLED, rows)
    held = tx.neighbours(INSTALLED, rows["source"], HELD)
    record_inventories(tx, before, held.join(rows, on=scope, how="semi"), scope)

    if "device" not in scope:
        gone = gone.with_columns(device=pl.lit("")).unique()
    # A removal must not seem to undo an install that stays.
    unnamed = (pl.col("device") == "") | (pl.col("device_right") == "")
    gone = gone.join(gone.join(held, on=PAIR).filter(unnamed), on=INSTALLED.key, how="anti")
    tx.upsert(UNINSTALLED, gone.with_columns(time=_now()))


def write_feedback(tx: Transaction, rows: pl.DataFrame) -> None:
    if {"dismiss", "uninstall"}.isdisjoint(rows["type"].to_list()):
        return
    _keep_latest(tx, DISMISSED, rows.filter(type="dismiss").select(list(DISMISSED.columns)))
    removals = rows.filter(type="uninstall").select(*PAIR, _DEVICE, pl.coalesce("time", _now()))
    if removals.height:
        _keep_latest(tx, UNINSTALLED, removals)
        installed = _marked(tx.get(INSTALLED, removals.select(PAIR).unique()), removals)
        tx.delete(INSTALLED, installed.filter("removed").select(INSTALLED.key))


def _now() -> pl.Expr:
    return pl.lit(datetime.now(UTC), TIME.value)


def _marked(installs: pl.DataFrame, removals: pl.DataFrame) -> pl.DataFrame:
    """Add `removed`: whether a removal from that device, or from an unnamed one, came later."""
    device, other = pl.col("device"), pl.col("device_right")
    undone = (
        installs.with_row_index()
        .join(removals, on=PAIR)
        .filter((device == other) | (device == "") | (other == ""))
        .filter(pl.col("time").is_null() | (pl.col("time") < pl.col("time_right")))
    )
    return installs.with_columns(removed=pl.int_range(pl.len()).is_in(undone["index"].to_list()))


def _keep_latest(tx: Transaction, edge: Edge, rows: pl.DataFrame) -> None:
    """Each property takes its latest value that is not blank."""
    if rows.is_empty():
        return
    stored = tx.get(edge, rows.select(edge.key).unique())
    if "context" in edge.columns:
        rows = rows.with_columns(pl.when(pl.col("context").list.len() > 0).then("context"))
    rows = rows.sort(name for name in rows.columns if name != "context")
    # A row without a time describes the present, so it comes last.
    dated = pl.concat([stored, rows.drop_nulls("time")]).sort("time", maintain_order=True)
    ordered = pl.concat([dated, rows.filter(pl.col("time").is_null())])
    tx.upsert(edge, ordered.group_by(edge.key).agg(pl.all().drop_nulls().last()).sort(edge.key))
