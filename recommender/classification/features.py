"""Apps as sparse TF-IDF vectors, in blocks: one for each kind of evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from recommender.classification.tokens import text_tokens

# The length of each block in an app's vector.
TEXT_BLOCKS = {"title_words": 0.4, "title_grams": 0.5, "words": 0.6, "grams": 0.8}
USAGE_BLOCKS = {"contexts": 1.0, "users": 1.0}
_LENGTHS = TEXT_BLOCKS | USAGE_BLOCKS
_HASHER = FeatureHasher(2**20, input_type="string", alternate_sign=False, dtype=np.float32)

type Counts = dict[str, csr_array]


def count_features(apps: pl.DataFrame) -> Counts:
    """For each block, apps by hashed features."""
    title, text = text_tokens(apps)
    return {
        "title_words": _count(title, _itself),
        "title_grams": _count(title, _character_grams),
        "words": _count(text, _itself),
        "grams": _count(text, _character_grams),
        **{name: _count_weighted(apps[name]) for name in USAGE_BLOCKS},
    }


@dataclass(frozen=True)
class Vocabulary:
    """The features of each block that the model weighs, and their inverse document frequency."""

    columns: dict[str, NDArray[np.intp]]
    idf: dict[str, NDArray[np.float32]]

    @classmethod
    def learn(cls, counts: Counts, limit: int) -> Self:
        """Keep up to `limit` features of each block, the most widespread first."""
        columns, idf = {}, {}
        for name, block in counts.items():
            apps = np.bincount(block.indices)
            seen = np.flatnonzero(apps)
            columns[name] = kept = np.sort(seen[np.argsort(-apps[seen], kind="stable")[:limit]])
            idf[name] = (1 + np.log((1 + block.shape[0]) / (1 + apps[kept]))).astype(np.float32)
        return cls(columns, idf)

    def is_usage(self) -> NDArray[np.bool_]:
        """Which columns of a vector come from usage, as opposed to text."""
        sizes = [len(kept) for kept in self.columns.values()]
        return np.repeat([name in USAGE_BLOCKS for name in self.columns], sizes)

    def vectors(self, counts: Counts) -> csr_array:
        """log(1 + count) · idf, with each block scaled to its length."""
        blocks = []
        for name, kept in self.columns.items():
            block = counts[name][:, kept]
            block.data = np.log1p(block.data) * self.idf[name][block.indices]
            if block.nnz:
                normalize(block, copy=False)
                block.data *= _LENGTHS[name]
            blocks.append(block)
        return hstack(blocks, format="csr", dtype=np.float32)


def _itself(token: str) -> Iterator[str]:
    yield token


def _character_grams(word: str) -> Iterator[str]:
    padded = f" {word} "
    return (padded[i : i + n] for n in (3, 4, 5) for i in range(len(padded) - n + 1))


def _count_weighted(lists: pl.Series) -> csr_array:
    tokens = lists.list.eval(pl.element().struct.field("token"))
    weights = lists.explode().drop_nulls().struct.field("weight")
    return _count(tokens, _itself, weights.cast(pl.Float32).to_numpy())


def _count(
    lists: pl.Series,
    features: Callable[[str], Iterator[str]],
    weights: NDArray[np.float32] | None = None,
) -> csr_array:
    """(apps × tokens) · (tokens × features), so that each distinct token is expanded only once."""
    tokens = lists.explode().drop_nulls()
    if tokens.is_empty():
        return csr_array((len(lists), _HASHER.n_features), dtype=np.float32)
    distinct = tokens.unique().sort()
    occurrences = csr_array(
        (
            np.ones(len(tokens), np.float32) if weights is None else weights,
            tokens.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32),
            np.append(0, lists.list.len().fill_null(0).cum_sum()).astype(np.int32),
        ),
        shape=(len(lists), len(distinct)),
    )
    return occurrences @ csr_array(_HASHER.transform(map(features, distinct)))
