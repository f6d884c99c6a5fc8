"""Apps as sparse TF-IDF vectors, in blocks: one for each kind of evidence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from recommender.classification.tokens import text_tokens, words_of
from recommender.text.prose import package_words

# The length of each block in the vector of an app's words.
TEXT_BLOCKS = {
    "title_grams": 0.5,
    "words": 0.7,
    "pairs": 0.6,
    "stems": 0.5,
    "grams": 0.7,
    "package": 0.3,
}
USAGE_BLOCKS = ("contexts", "users", "segments")
_BUCKETS = 2**20
_MAX_WORDS = 600

BATCH = 2000


@dataclass(frozen=True)
class Vocabulary:
    """The features of each block that the model weighs, and their inverse document frequency."""

    columns: dict[str, NDArray[np.intp]]
    idf: dict[str, NDArray[np.float32]]

    @classmethod
    def learn(cls, apps: pl.DataFrame, limit: int) -> Self:
        """Up to `limit` features of each block that two apps share, the most widespread first.

        Pass the apps without a category too. A vocabulary that suited only the others would
        make held-out apps unlike the real questions, and the confidences too high.
        """
        holders: dict[str, NDArray[np.intp]] = defaultdict(lambda: np.zeros(_BUCKETS, np.intp))
        for batch in apps.iter_slices(BATCH):
            for name, block in _count_features(with_text_tokens(batch)):
                np.add.at(holders[name], block.indices, 1)
        columns, idf = {}, {}
        for name, count in holders.items():
            shared = np.flatnonzero(count > 1)
            columns[name] = kept = shared[np.argsort(-count[shared], kind="stable")[:limit]]
            idf[name] = (1 + np.log((1 + apps.height) / (1 + count[kept]))).astype(np.float32)
        return cls(columns, idf)

    def blocks(self, apps: pl.DataFrame) -> dict[str, csr_array]:
        """For apps `with_text_tokens`: log(1 + count) · idf, scaled to unit length."""
        return {name: self._weigh(name, counts) for name, counts in _count_features(apps)}

    def _weigh(self, name: str, counts: csr_array) -> csr_array:
        block = counts[:, self.columns[name]]
        if block.nnz:
            block.data = np.log1p(block.data) * self.idf[name][block.indices]
            normalize(block, copy=False)
        return block


def with_text_tokens(apps: pl.DataFrame) -> pl.DataFrame:
    prefixes = (pl.col("id").str.extract(rf"^([A-Za-z]\w*(?:\.\w+){{{n}}})") for n in (1, 2))
    return apps.hstack(text_tokens(apps, _MAX_WORDS)).with_columns(
        package=words_of(package_words()), maker=pl.concat_list(prefixes).list.drop_nulls()
    )


def _count_features(apps: pl.DataFrame) -> Iterator[tuple[str, csr_array]]:
    """For each block, apps by hashed features."""
    words = apps["words"]
    yield "title_grams", _count_grams(apps["title"], sizes=(3, 4, 5))
    yield "words", _count(words)
    yield "pairs", _count(apps["pairs"])
    yield "stems", _count(words.list.eval(pl.element().str.head(5)))
    yield "grams", _count_grams(words.list.head(_MAX_WORDS // 3), sizes=(4,))
    yield "package", _count_grams(apps["package"], sizes=(4,))
    yield "maker", _count(apps["maker"])
    yield "permissions", _count(apps["permissions"])
    for name in USAGE_BLOCKS:
        tokens = apps[name].list.eval(pl.element().struct.field("token"))
        yield name, _count(tokens, _flat(apps[name]).struct.field("weight"))


def _count(lists: pl.Series, weights: pl.Series | None = None) -> csr_array:
    return _hashed(lists.list.len(), _flat(lists), weights)


def _hashed(lengths: pl.Series, tokens: pl.Series, weights: pl.Series | None = None) -> csr_array:
    counts = _tally(lengths, tokens.hash() % _BUCKETS, _BUCKETS, weights)
    counts.sum_duplicates()
    return counts


def _count_grams(lists: pl.Series, sizes: tuple[int, ...]) -> csr_array:
    """(apps × words) · (words × character grams), so that each word is cut up only once."""
    words = _flat(lists)
    distinct = words.unique().sort()
    grams = [
        [word[i : i + size] for size in sizes for i in range(len(word) - size + 1)]
        for word in " " + distinct + " "
    ]
    occurrences = _tally(lists.list.len(), words.rank("dense") - 1, len(distinct))
    # Polars takes a flat list many times faster than a list of lists.
    lengths = pl.Series([len(cut) for cut in grams], dtype=pl.UInt32)
    return occurrences @ _hashed(lengths, pl.Series([*chain(*grams)], dtype=pl.String))


def _tally(
    lengths: pl.Series, columns: pl.Series, width: int, weights: pl.Series | None = None
) -> csr_array:
    """Rows of these lengths, with an entry for each of `columns` in turn."""
    values = np.ones(len(columns)) if weights is None else weights.to_numpy()
    starts = np.append(0, lengths.fill_null(0).cum_sum())
    return csr_array(
        (values.astype(np.float32), columns.to_numpy().astype(np.int32), starts.astype(np.int32)),
        shape=(len(lengths), width),
    )


def _flat(lists: pl.Series) -> pl.Series:
    return lists.explode().drop_nulls()
