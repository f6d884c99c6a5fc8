"""The safety gate: which apps may be shown, from what the graph says of them now."""

from collections.abc import Sequence

import polars as pl

from graph.schema import APP, IN_CATEGORY
from graph.stores import Transaction

_COLUMNS = (
    *("id", "name", "icon", "url", "version", "popularity", "listed", "offered", "verdict"),
    *("permissions_digest", "risk_digest", "risk_score", "risk_level", "risk_reason"),
    *("risk_suspicion", "risk_access", "fault"),
)
_MALICIOUS = pl.col("verdict").eq_missing("malicious")
_UNSCORED = pl.col("permissions_digest").ne_missing(pl.col("risk_digest"))
_FAILED = "Its analysis failed: "
_NO_DATA = "No permission data was supplied"


def on_offer(has_catalogue: pl.Expr) -> pl.Expr:
    """Once there is a catalogue, an app that was merely seen on a phone is not offered."""
    return pl.col("offered").fill_null(True) & (pl.col("listed").fill_null(False) | ~has_catalogue)


def standings(
    tx: Transaction, ids: Sequence[str] | None = None, *, has_catalogue: bool = False
) -> pl.DataFrame:
    """Every app, or these, with `level`, `score`, `reason` and why it is `withheld`, if it is.

    `suspicion` and `access`, its kinds of access, are null until its permissions are scored.
    A few apps cannot tell whether there is a catalogue, so their caller says.
    """
    if ids is None:
        apps, labels = tx.scan(APP, _COLUMNS), tx.scan(IN_CATEGORY)
    else:
        apps, labels = tx.find(APP, "id", ids, _COLUMNS), tx.neighbours(IN_CATEGORY, ids)
    main = labels.filter(position=0).select(
        "predicted", "confidence", id="source", category="target"
    )
    return gate(apps.join(main.unique("id"), on="id", how="left").sort("id"), has_catalogue)


def gate(apps: pl.DataFrame, has_catalogue: bool = False) -> pl.DataFrame:
    """The standings of rows that have an App's properties and its main category."""
    # No job has to run for an app whose analysis failed to be withheld.
    failed = pl.col("fault").is_not_null()
    findings = {
        "risk_level": pl.lit("high"),
        "risk_score": pl.lit(100.0),
        "risk_reason": _FAILED + pl.col("fault"),
        "risk_digest": pl.col("permissions_digest"),
    }
    apps = apps.with_columns(
        pl.when(failed).then(value).otherwise(name).alias(name) for name, value in findings.items()
    )
    return apps.select(
        *("id", "name", "category", "predicted", "confidence", "icon", "url", "version"),
        *("popularity", "listed", "verdict", "permissions_digest"),
        level=_first_of("malicious", "unknown", pl.col("risk_level").fill_null("unknown")),
        score=_first_of(100.0, None, pl.col("risk_score")),
        reason=_first_of(
            "Known to be malicious",
            "Its permissions have not been scored yet",
            pl.col("risk_reason").fill_null(_NO_DATA),
        ),
        suspicion=pl.when(~_UNSCORED).then("risk_suspicion"),
        access=pl.when(~_UNSCORED).then("risk_access"),
        withheld=_first_of(
            "malicious",
            "unscored",
            pl.when(pl.col("risk_level") == "high", pl.col("verdict").ne_missing("benign"))
            .then(pl.lit("high_risk"))
            .when(~on_offer(pl.col("listed").any() | has_catalogue))
            .then(pl.lit("not_offered")),
        ),
    )


def _first_of(malicious: object, unscored: object, otherwise: pl.Expr) -> pl.Expr:
    return (
        pl.when(_MALICIOUS)
        .then(pl.lit(malicious))
        .when(_UNSCORED)
        .then(pl.lit(unscored))
        .otherwise(otherwise)
    )
