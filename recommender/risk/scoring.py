"""The risk score, from permissions alone: it needs no verdicts."""

import polars as pl

from recommender.risk.access import granted_access
from recommender.risk.levels import HIGH_FROM, MEDIUM_FROM
from recommender.risk.peers import compare_with_peers
from recommender.risk.reasons import NO_DATA, NO_PERMISSIONS, reason

# Access that fits the purpose earns at most this many points: enough for `medium`, never `high`.
_EXPOSURE_POINTS = 16
_EXPOSURE_SCALE = 40
_POINTS_SCALE = 30


def assess(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, score, level, reason) for apps(id, categories, permissions), ordered by id.

    exposure = Σ severity, excess = Σ severity · unusual
    points = 16 · (1 − exp(−exposure / 40)) + excess
    score = 100 · (1 − exp(−points / 30))

    Null permissions mean no data: such an app is `unknown`, and is nobody's peer.
    """
    apps = apps.select(
        pl.col("categories", "permissions").cast(pl.List(pl.String)),
        app=pl.col("id").cast(pl.String),
    )
    has_data = pl.col("permissions").is_not_null()
    known = apps.filter(has_data)
    findings = _score(compare_with_peers(known, granted_access(known)))
    return (
        apps.join(findings, on="app", how="left")
        .with_columns(score=pl.when(has_data).then(pl.col("score").fill_null(0.0)))
        .select(
            "app",
            "score",
            level=_level(pl.col("score")),
            reason=pl.when(has_data)
            .then(pl.col("reason").fill_null(NO_PERMISSIONS))
            .otherwise(pl.lit(NO_DATA)),
        )
        .sort("app")
    )


def _score(held: pl.DataFrame) -> pl.DataFrame:
    """(app, score, reason), the reason being the access that adds the most points."""
    excess = pl.col("severity") * pl.col("unusual")
    exposure = _exact_sum(pl.col("severity"))
    exposure_points = _EXPOSURE_POINTS * _saturate(exposure / _EXPOSURE_SCALE)
    score = 100 * _saturate((exposure_points + _exact_sum(excess)) / _POINTS_SCALE)
    return (
        held.with_columns(
            score=score.round(1), points=excess + exposure_points * pl.col("severity") / exposure
        )
        .filter(pl.col("points") == pl.col("points").max().over("app"))
        .sort("access")
        .unique("app", keep="first")
        .select("app", "score", reason=reason())
    )


def _exact_sum(value: pl.Expr) -> pl.Expr:
    """Each app's total, added up in whole millionths so that row order cannot change it."""
    return (value * 1e6).round().cast(pl.Int64).sum().over("app") / 1e6


def _saturate(value: pl.Expr) -> pl.Expr:
    return 1 - (-value).exp()


def _level(score: pl.Expr) -> pl.Expr:
    return (
        pl.when(score >= HIGH_FROM)
        .then(pl.lit("high"))
        .when(score >= MEDIUM_FROM)
        .then(pl.lit("medium"))
        .when(score.is_not_null())
        .then(pl.lit("low"))
        .otherwise(pl.lit("unknown"))
    )
