"""What there is to learn from: the categories, and a bounded sample of their apps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recommender.classification.taxonomy import (
    MAX_CATEGORIES,
    Taxonomy,
    Topic,
    default_taxonomy,
    family,
)
from recommender.text.meanings import Floats, shuffled

_MAX_EXAMPLES = 20_000
_SECONDARY_WEIGHT = 0.3  # of an app's other categories together, beside 1 for its first
# So many labels outside the default taxonomy, or such a share of the apps, replace it.
_OWN_LABELS = 5
_OWN_SHARE = 0.05


@dataclass(frozen=True)
class Examples:
    topics: Taxonomy  # the categories, by name
    described: bool  # whether they come from a taxonomy, and so may have no examples
    apps: pl.DataFrame
    # The chance that an app belongs to any of the categories.
    coverage: float

    @classmethod
    def of(cls, apps: pl.DataFrame, taxonomy: Taxonomy | None) -> Self:
        labels = apps["category"].drop_nulls()
        known = {topic.name: topic for topic in taxonomy or _default_for(labels, apps.height)}
        largest = labels.value_counts().top_k(
            MAX_CATEGORIES, by=["count", "category"], reverse=[False, True]
        )
        topics = {name: Topic(name) for name in largest["category"]} | known
        labelled = apps.filter(pl.col("category").is_in(list(topics)))
        # Laplace's rule of succession, in which a taxonomy counts as some apps that fitted.
        fitted = 1 + 18 * bool(known)
        coverage = (labelled.height + fitted) / (len(labels) + fitted + 1)
        in_order = tuple(topics[name] for name in sorted(topics))
        return cls(in_order, bool(known), sample(labelled), coverage)

    @cached_property
    def names(self) -> pl.Series:
        return pl.Series([topic.name for topic in self.topics])

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        return self._places(self.apps["category"])

    @cached_property
    def targets(self) -> Floats:
        """Apps by categories. Each row adds up to 1, most of it for the app's first category."""
        others = self.apps.select(other=pl.col("categories").list.slice(1)).with_row_index("app")
        others = others.explode("other").filter(pl.col("other").is_in(self.names.implode()))
        targets = np.zeros((self.apps.height, len(self.topics)), np.float32)
        targets[others["app"].to_numpy(), self._places(others["other"])] = 1
        targets *= _SECONDARY_WEIGHT / targets.sum(axis=1, keepdims=True).clip(min=1)
        targets[np.arange(len(targets)), self.labels] = 1
        return np.asarray(targets / targets.sum(axis=1, keepdims=True))

    @cached_property
    def prior(self) -> Floats:
        sizes = 1 + np.bincount(self.labels, minlength=len(self.topics))
        return np.asarray(sizes / sizes.sum(), np.float32)

    @cached_property
    def families(self) -> pl.Series:
        return pl.Series(sorted({family(name) for name in self.names}))

    @cached_property
    def membership(self) -> Floats:
        """Categories by families, with a 1 where the one is or is part of the other."""
        places = self.families.search_sorted(pl.Series([family(name) for name in self.names]))
        return np.asarray(np.eye(len(self.families))[places.to_numpy()], np.float32)

    def _places(self, categories: pl.Series) -> NDArray[np.intp]:
        return self.names.search_sorted(categories).to_numpy().astype(np.intp)


def sample(apps: pl.DataFrame) -> pl.DataFrame:
    """A bounded sample that keeps each category and its share, in an order that only ids decide."""
    place = (pl.int_range(pl.len()) / pl.len()).over("category")
    chosen = apps[shuffled(apps["id"])].with_row_index("turn").sort(place, "turn")
    return chosen.head(_MAX_EXAMPLES).sort("turn").drop("turn")


def _default_for(labels: pl.Series, apps: int) -> Taxonomy:
    """The default taxonomy, unless the catalogue has its own. A few corrections do not make one."""
    within = labels.is_in([topic.name for topic in default_taxonomy()]).sum()
    own = len(labels) - within
    return () if own > within and own >= min(_OWN_LABELS, _OWN_SHARE * apps) else default_taxonomy()
