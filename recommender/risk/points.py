"""From kinds of access to points, and from points to a score."""

import polars as pl

from recommender.risk.levels import HIGH_FROM, MEDIUM_FROM

# Access that fits the purpose earns at most this many points: enough for `medium`, never `high`.
_EXPOSURE_POINTS = 45
_EXPOSURE_SCALE = 80
_POINTS_SCALE = 72
# Above 1, so that a heap of small things does not pass for a grave one.
_POWER = 1.5


def points(unusual: pl.Expr) -> pl.Expr:
    """Each row's part of its app's 45 · (1 − exp(−‖severity‖ / 80)) + ‖severity · unusual‖.

    ‖x‖ = (Σ x^1.5)^(1 / 1.5)
    """
    severity = pl.col("severity") * pl.col("reach") * (1 + pl.col("unattended"))
    exposure, of_exposure = _norm(severity)
    excess, of_excess = _norm(severity * unusual)
    exposed = _EXPOSURE_POINTS * _saturate(exposure / _EXPOSURE_SCALE)
    return exposed * of_exposure + excess * of_excess


def _norm(value: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Each app's norm, and each row's share of it."""
    power = value**_POWER
    return total(power) ** (1 / _POWER), power / total(power).clip(1e-9)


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
