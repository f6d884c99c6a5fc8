"""How much each person cares for each category."""

from recommender.affinity.table import affinities

__all__ = ["affinities"]
