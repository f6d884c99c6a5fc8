"""How well an app fits each of some topics, from their descriptions alone."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_array

from recommender.classification.taxonomy import SEPARATOR, Topic
from recommender.classification.tokens import words_of
from recommender.text.meanings import Embed, Floats, centred, unit
from recommender.text.prose import prose

_STEM_LETTERS = 7
_TITLE_WEIGHT = 3
_MAX_CHARACTERS = 1000


class Cues:
    """Counts each topic's cues in apps' text. The words of its own name are cues too."""

    def __init__(self, topics: Sequence[Topic]) -> None:
        cues = pl.DataFrame(
            [(n, cue) for n, topic in enumerate(topics) for cue in (*_named(topic), *topic.cues)],
            {"topic": pl.Int64, "cue": pl.String},
            orient="row",
        )
        cues = cues.with_columns(cue=_stemmed(words_of(prose("cue")))).unique()
        cues = cues.filter(pl.col("cue").str.strip_chars() != "").sort("cue", "topic")
        self._cues = cues["cue"].unique().sort()
        # A cue that many topics share says less for each.
        weights = cues.select(pl.len().over("cue") ** -0.5).to_series()
        places = (self._cues.search_sorted(cues["cue"]), cues["topic"])
        self._topics = csr_array((weights, places), (len(self._cues), len(topics)), np.float32)

    def scores(self, apps: pl.DataFrame) -> Floats:
        """For apps `with_text_tokens`: Σ log(1 + count) over cues, in a vector shorter than 1."""
        title = pl.concat_list("title", "package")
        counts = self._count(apps, pl.col("words")) + _TITLE_WEIGHT * self._count(apps, title)
        scores = (counts.log1p() @ self._topics).toarray()
        return np.asarray(scores / np.sqrt(4 + (scores**2).sum(axis=1, keepdims=True)))

    def _count(self, apps: pl.DataFrame, words: pl.Expr) -> csr_array:
        matches = _stemmed(words).str.extract_many(self._cues.to_list(), overlapping=True)
        found = apps.select(cue=matches).with_row_index("app").explode("cue").drop_nulls()
        places = (found["app"], self._cues.search_sorted(found["cue"]))
        ones = np.ones(found.height, np.float32)
        return coo_array((ones, places), (apps.height, len(self._cues))).tocsr()


def topic_meanings(topics: Sequence[Topic], embed: Embed) -> Floats:
    """The embedding of each topic's name and description, plus that of its cues."""
    names = [topic.name.replace(SEPARATOR, ": ").replace("_", " ") for topic in topics]
    told = [f"{name}. {topic.description}" for name, topic in zip(names, topics, strict=True)]
    cued = [", ".join(topic.cues) for topic in topics]
    vectors = embed([text[:_MAX_CHARACTERS] for text in told + cued])
    return unit(vectors[: len(topics)] + vectors[len(topics) :])


def likeness(apps: Floats, topics: Floats, centre: Floats) -> Floats:
    return centred(apps, centre) @ centred(topics, centre).T


def _named(topic: Topic) -> list[str]:
    """Where cues are given, the name counts only whole: "Making music" is not about making."""
    child = topic.name.split(SEPARATOR)[-1]
    return [child] if topic.cues else re.split(r"(?i)[\s_]and[\s_]|[&,/]", child)


def _stemmed(words: pl.Expr) -> pl.Expr:
    """The stems, each with a space on both sides so that only whole ones match."""
    singular = pl.element().str.replace(r"^(.{2,}[^sw])s$", "$1")
    return " " + words.list.eval(singular.str.head(_STEM_LETTERS)).list.join(" ") + " "
