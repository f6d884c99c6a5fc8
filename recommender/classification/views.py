"""Each kind of evidence about apps, as a matrix with a row for each."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import softmax

from recommender.classification.examples import Examples, sample
from recommender.classification.features import (
    BATCH,
    TEXT_BLOCKS,
    USAGE_BLOCKS,
    Vocabulary,
    with_text_tokens,
)
from recommender.classification.lexicon import Lexicon
from recommender.classification.taxonomy import default_taxonomy
from recommender.classification.topics import Cues, likeness, topic_meanings
from recommender.text.meanings import Embed, Floats, app_meanings, centred, summary_meanings, unit

_MAX_WEIGHTS_PER_BLOCK = 4_000_000
_TOPIC_TEMPERATURE = 0.06
# Views that join others, and the length of each part.
_JOINED: dict[str, dict[str, float]] = {
    "all": {
        "text": 1,
        "cues": 0.5,
        "meaning": 0.7,
        "topics": 0.6,
        "permissions": 0.4,
        "users": 0.4,
    },
    "embeddings": {"meaning": 1, "summary": 0.7, "wording": 0.8},
}


class Depth(IntEnum):
    """How much is known of an app's text."""

    NONE = 0
    WORDS = 1
    MEANING = 2


@dataclass(frozen=True)
class Views:
    matrices: dict[str, csr_array]
    depths: NDArray[np.intp]

    def __getitem__(self, name: str) -> csr_array:
        if name not in _JOINED:
            return self.matrices[name]
        return _joined(
            self.matrices, {n: w for n, w in _JOINED[name].items() if n in self.matrices}
        )

    def has_entries(self, name: str) -> bool:
        parts = _JOINED.get(name, [name])
        return any(self.matrices[part].nnz for part in parts if part in self.matrices)

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        """It empties the parts, so that no more than one view is held twice."""
        names = list(parts[0].matrices)
        matrices = {n: vstack([part.matrices.pop(n) for part in parts], "csr") for n in names}
        return cls(matrices, np.concatenate([part.depths for part in parts]))


class Viewer:
    """Takes views of any of `apps`, whose column `number` numbers them."""

    def __init__(self, apps: pl.DataFrame, examples: Examples, embed: Embed | None) -> None:
        self._vocabulary = self._lexicon = self._meanings = self._summaries = None
        if examples.apps.height:
            seen = pl.concat([examples.apps, sample(apps.filter(pl.col("category").is_null()))])
            limit = _MAX_WEIGHTS_PER_BLOCK // len(examples.topics)
            self._vocabulary = Vocabulary.learn(seen, limit)
        self._topic_cues, self._category_cues = Cues(default_taxonomy()), Cues(examples.topics)
        if embed:
            self._topics = topic_meanings(default_taxonomy(), embed)
            self._categories = topic_meanings(examples.topics, embed)
            if self._vocabulary:
                self._lexicon = Lexicon(seen, self._topics, embed)
            self._meanings = app_meanings(apps, embed)
            if self._vocabulary and apps["snippets"].count():
                self._summaries = summary_meanings(apps, embed)
            # The topics keep the centre of a small catalogue away from its few apps.
            count = self._meanings.any(axis=1).sum() + len(self._topics)
            total = self._meanings.sum(axis=0) + self._topics.sum(axis=0)
            self._centre = (total / count).astype(np.float32)

    def views(self, apps: pl.DataFrame) -> Views:
        starts = range(0, max(apps.height, 1), BATCH)
        return Views.stacked([self._batch(apps.slice(start, BATCH)) for start in starts])

    def _batch(self, apps: pl.DataFrame) -> Views:
        apps = with_text_tokens(apps)
        dense = {"named": self._category_cues.scores(apps), "cues": self._topic_cues.scores(apps)}
        has_words = apps["words"].list.len() + apps["package"].list.len() > 0
        depths = np.where(has_words, Depth.WORDS, Depth.NONE)
        if self._meanings is not None:
            meanings = self._meanings[apps["number"].to_numpy()] * (depths[:, None] > Depth.NONE)
            depths[meanings.any(axis=1)] = Depth.MEANING
            dense |= self._by_meaning(meanings, dense["cues"])
        if self._lexicon:
            dense |= self._lexicon.views(apps)
        if self._summaries is not None:
            dense["summary"] = self._summaries[apps["number"].to_numpy()]
        matrices = {name: csr_array(view, dtype=np.float32) for name, view in dense.items()}
        if self._vocabulary:
            blocks = self._vocabulary.blocks(apps)
            matrices |= {name: blocks[name] for name in ("maker", "permissions", *USAGE_BLOCKS)}
            matrices["text"] = _joined(blocks, TEXT_BLOCKS)
            matrices["keywords"] = _joined(blocks, {"words": 0.8, "title_grams": 0.6})
        return Views(matrices, depths)

    def _by_meaning(self, meanings: Floats, cues: Floats) -> dict[str, Floats]:
        general = self._topics.mean(axis=0)
        shares = softmax(likeness(meanings, self._topics, general) / _TOPIC_TEMPERATURE, axis=1)
        topics = np.sqrt(shares) * meanings.any(axis=1, keepdims=True)
        meaning = centred(meanings, self._centre)
        gist = unit(np.hstack([meaning, 0.7 * topics, 0.5 * cues]))
        return {
            "described": likeness(meanings, self._categories, general),
            "meaning": meaning,
            "topics": topics,
            "gist": gist * meanings.any(axis=1, keepdims=True),
        }


def _joined(matrices: dict[str, csr_array], lengths: dict[str, float]) -> csr_array:
    joined = hstack([matrices[name] for name in lengths], "csr")
    widths = [matrices[name].shape[1] for name in lengths]
    joined.data *= np.repeat(list(lengths.values()), widths).astype(np.float32)[joined.indices]
    return joined
