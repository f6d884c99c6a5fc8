"""What an app's words mean, each word judged by its own embedding.

The embedding of an app reads only the opening of its text. This reads all of it, and a word is
embedded once however many apps have it.
"""

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_array

from recommender.classification.features import BATCH, with_text_tokens
from recommender.text.meanings import Embed, Floats, centre_of, centred, shuffled, unit

_MAX_APPS = 10_000
_MAX_WORDS = 8000
_UNRELATED = 0.1  # the cosine up to which a word says nothing of a topic


class Lexicon:
    def __init__(self, apps: pl.DataFrame, topics: Floats, embed: Embed) -> None:
        apps = apps[shuffled(apps["id"])[:_MAX_APPS]]
        parts = [_words(with_text_tokens(part)) for part in apps.iter_slices(BATCH)]
        held = pl.concat(parts)["word"].value_counts()
        common = held.top_k(_MAX_WORDS, by=["count", "word"]).sort("word")
        self._words = common.select("word").with_row_index("column")
        vectors = embed(common["word"].to_list())
        words = centred(vectors, centre_of(vectors))
        leanings = (words @ centred(topics, topics.mean(axis=0)).T - _UNRELATED).clip(min=0)
        idf = 1 + np.log(apps.height / common["count"].to_numpy())
        self._leanings = (leanings * idf[:, None]).astype(np.float32)
        self._vectors = (words * idf[:, None]).astype(np.float32)
        sums = [self._counts(part, BATCH) @ self._vectors for part in parts]
        self._centre = centre_of(unit(np.concatenate(sums)))

    def views(self, apps: pl.DataFrame) -> dict[str, Floats]:
        """For apps `with_text_tokens`: the topics that their words lean to, and the words' mean."""
        counts = self._counts(_words(apps), apps.height)
        leanings = np.sqrt(counts @ self._leanings)
        return {
            "leanings": unit(leanings - leanings.mean(axis=1, keepdims=True)),
            "wording": centred(unit(counts @ self._vectors), self._centre),
        }

    def _counts(self, words: pl.DataFrame, apps: int) -> csr_array:
        found = words.join(self._words, on="word")
        entries = (found["count"].cast(pl.Float32), (found["app"], found["column"]))
        return coo_array(entries, (apps, self._words.height)).tocsr().log1p()


def _words(apps: pl.DataFrame) -> pl.DataFrame:
    """(app, word, count), in which a word of the title counts three times."""
    words = apps.select(word=pl.concat_list("title", "title", "words")).with_row_index("app")
    return words.explode("word").drop_nulls().group_by("app", "word").len("count")
