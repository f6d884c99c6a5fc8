"""From kinds of access to points, and from points to a score."""

import math

import polars as pl

from recommender.risk.levels import HIGH_FROM, MEDIUM_FROM

# Access that fits the purpose earns at most this many points: enough for `medium`, never `high`.
_EXPOSURE_POINTS = 45
_EXPOSURE_SCALE = 80
_POINTS_SCALE = 72
HIGH_POINTS = -_POINTS_SCALE * math.log(1 - HIGH_FROM / 100)


def with_points(held: pl.DataFrame, **unusual: pl.Expr) -> pl.DataFrame:
    """A column for each measure of how unusual access is, with each row's part of its app's points.

    points = 45 · (1 − exp(−‖severity‖ / 80)) + ‖severity · unusual‖
    """
    severity = pl.col("severity") * pl.col("reach") * (1 + pl.col("unattended"))
    exposure, share = _norm(held, severity)
    exposed = _EXPOSURE_POINTS * _saturate(exposure / _EXPOSURE_SCALE) * share
    for name, measure in unusual.items():
        excess, share = _norm(held, severity * measure)
        held = held.with_columns((exposed + excess * share).alias(name))
    return held


def _norm(held: pl.DataFrame, value: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Each app's (Σ value^1.5)^(2/3), and each row's share of it.

    In a plain sum, a heap of small things would pass for a grave one.
    """
    powers = held.select("app", power=value * value.sqrt())
    own, whole = (pl.lit(c) for c in powers.select("power", whole=total(pl.col("power"))))
    return whole.cbrt() ** 2, own / whole.clip(1e-9)


def total(value: pl.Expr) -> pl.Expr:
    """Each app's total, added up in whole billionths so that row order cannot change it."""
    return (value * 1e9).round().cast(pl.Int64).sum().over("app") / 1e9


def score(points: pl.Expr) -> pl.Expr:
    return (100 * _saturate(points / _POINTS_SCALE)).round(2)


def level_floor(score: pl.Expr) -> pl.Expr:
    """The score at which a score's level begins."""
    return pl.when(score >= HIGH_FROM).then(HIGH_FROM).when(score >= MEDIUM_FROM).then(MEDIUM_FROM)


def level(score: pl.Expr) -> pl.Expr:
    return (
        pl.when(score >= HIGH_FROM)
        .then(pl.lit("high"))
        .when(score >= MEDIUM_FROM)
        .then(pl.lit("medium"))
        .when(score.is_not_null())
        .then(pl.lit("low"))
        .otherwise(pl.lit("unknown"))
    )


def _saturate(value: pl.Expr) -> pl.Expr:
    return 1 - (-value).exp()
