"""The topics that an app's words lean to, each word judged by its own embedding.

The embedding of an app reads only the opening of its text. This reads all of it, and a word is
embedded once however many apps have it.
"""

import numpy as np
import polars as pl
from scipy.sparse import coo_array

from recommender.classification.features import BATCH, with_text_tokens
from recommender.text.meanings import Embed, Floats, centre_of, centred, shuffled, unit

_MAX_APPS = 10_000
_MAX_WORDS = 8000
_UNRELATED = 0.1  # the cosine up to which a word says nothing of a topic


class Lexicon:
    def __init__(self, apps: pl.DataFrame, topics: Floats, embed: Embed) -> None:
        apps = apps[shuffled(apps["id"])[:_MAX_APPS]]
        held = pl.concat(
            _words(with_text_tokens(part)).unique() for part in apps.iter_slices(BATCH)
        )
        common = held["word"].value_counts().top_k(_MAX_WORDS, by=["count", "word"]).sort("word")
        self._words = common.select("word").with_row_index("column")
        vectors = embed(common["word"].to_list())
        words = centred(vectors, centre_of(vectors))
        leanings = (words @ centred(topics, topics.mean(axis=0)).T - _UNRELATED).clip(min=0)
        idf = 1 + np.log(apps.height / common["count"].to_numpy())
        self._leanings = (leanings * idf[:, None]).astype(np.float32)

    def scores(self, apps: pl.DataFrame) -> Floats:
        """For apps `with_text_tokens`: a unit vector over the topics, or zeros."""
        found = _words(apps).join(self._words, on="word")
        entries = (np.ones(found.height, np.float32), (found["app"], found["column"]))
        counts = coo_array(entries, (apps.height, self._words.height)).tocsr()
        leanings = np.sqrt(counts.log1p() @ self._leanings)
        return unit(leanings - leanings.mean(axis=1, keepdims=True))


def _words(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, word), in which a word of the title counts three times."""
    words = apps.select(word=pl.concat_list("title", "title", "words")).with_row_index("app")
    return words.explode("word").drop_nulls()
