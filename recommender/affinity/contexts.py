"""The contexts that enough people share to learn from."""

import polars as pl

from recommender.context import LOCATION, normal_value
from recommender.privacy import MIN_PEOPLE

KEYS = 16
VALUES = 100  # for each key; places are not capped


def common_contexts(contexts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The rows of the keys and values that the most people share. Ids and notes drop out here."""
    rows = contexts.filter(pl.col("key") != LOCATION).drop_nulls("value")
    spellings = rows.group_by("key", "value").agg(people=pl.col("user").n_unique())
    folded = [normal_value(key, value) for key, value in spellings.select("key", "value").rows()]
    common = (
        spellings.with_columns(folded=pl.Series(folded, dtype=pl.String))
        .with_columns(pl.col("people").sum().over("key", "folded"))
        .filter(pl.col("people") >= MIN_PEOPLE)
        .sort("people", "folded", "value", descending=[True, False, False])
        .group_by("key")
        .head(VALUES)
    )
    keys = (
        common.group_by("key").agg(pl.col("people").max()).sort(-pl.col("people").cast(int), "key")
    )
    rows = rows.join(common, on=["key", "value"]).with_columns(value="folded")
    return {key: rows.filter(key=key) for key in keys["key"].head(KEYS)}
