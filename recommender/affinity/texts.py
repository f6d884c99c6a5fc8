"""Which apps are described alike."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.affinity.products import (
    identity,
    top_entries,
    top_product,
    unit_rows,
    with_values,
)
from recommender.classification.tokens import text_tokens

ALIKE = 30  # apps kept for each
LEAST_COSINE = 0.12
_TERMS = 40  # an app's most telling words, by which its likes are sought
_POSTINGS = 300  # apps of which a word is most telling
_STEM = 6


class Texts:
    def __init__(self, apps: pl.DataFrame) -> None:
        """Of apps(name, snippets, description)."""
        self._apps = apps

    @cached_property
    def alike(self) -> csr_array:
        """Apps × apps: the cosine of their TF-IDF vectors, in which a title's words count twice."""
        terms = top_entries(self._terms(), _TERMS)
        postings = top_entries(terms.T.tocsr(), _POSTINGS)
        cosines = top_product(terms, postings, ALIKE, excluded=identity(terms.shape[0]))
        return with_values(cosines, cosines.data.clip(max=1) * (cosines.data >= LEAST_COSINE))

    def _terms(self) -> csr_array:
        size = len(self._apps)
        counts = (
            text_tokens(self._apps)
            .select(term=pl.concat_list("title", "words"))
            .with_row_index("app")
            .explode("term", empty_as_null=False)
            .drop_nulls()
            .group_by("app", pl.col("term").str.head(_STEM))
            .len()
            .sort("app", "term")
        )
        holders = pl.len().over("term")
        apps, terms, weights = counts.select(
            pl.col("app").cast(pl.Int32),
            pl.col("term").rank("dense").cast(pl.Int32) - 1,
            ((1 + pl.col("len").log()) * (size / holders).log()).cast(pl.Float32),
        )
        at = apps.to_numpy(), terms.to_numpy()
        shape = size, np.max(at[1], initial=0) + 1
        return unit_rows(csr_array((weights.to_numpy(), at), shape=shape))
