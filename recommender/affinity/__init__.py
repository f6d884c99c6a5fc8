"""How much each person cares for each category."""

import polars as pl

from recommender.evidence import Evidence


def affinities(evidence: Evidence) -> pl.DataFrame:
    """Each person's strongest categories, from their own apps."""
    labels = evidence.apps.select(app="id", category="categories").explode("category").drop_nulls()
    pairs = pl.concat([evidence.usage["user", "app"], evidence.installs["user", "app"]]).unique()
    counts = pairs.join(labels, on="app").group_by("user", "category").len()
    share = pl.col("len") / pl.col("len").sum().over("user")
    scored = counts.select("user", "category", score=share, own=share, places=0.0, contacts=0.0)
    ordered = scored.sort("user", "score", "category", descending=[False, True, False])
    return ordered.group_by("user", maintain_order=True).head(5)
