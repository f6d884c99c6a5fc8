"""The maximum-entropy classifier: what it trains on, how it is validated, and its answers."""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from recommender.classification.features import Vocabulary, count_features
from recommender.classification.softmax import Floats, calibrate, fit_weights
from recommender.classification.tokens import with_usage_tokens

_RESULT = pl.Schema({"app": pl.String, "category": pl.String, "confidence": pl.Float64})
_MAX_EXAMPLES = 20_000
_MAX_WEIGHTS_PER_BLOCK = 6_000_000
_BATCH = 4000
_FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_USAGE_WEIGHTS = (0.0, 0.3, 1.0)


@dataclass(frozen=True)
class _Model:
    categories: pl.Series
    vocabulary: Vocabulary
    weights: Floats
    log_prior: Floats

    def predict(self, apps: pl.DataFrame) -> pl.DataFrame:
        evidence = self.vocabulary.vectors(count_features(apps)) @ self.weights
        chances = softmax(self.log_prior + evidence.astype(np.float64), axis=1)
        best = self.categories.gather(chances.argmax(axis=1))
        return pl.DataFrame([apps["id"], best, pl.Series(chances.max(axis=1).round(4))], _RESULT)


def classify(apps: pl.DataFrame, contexts: pl.DataFrame) -> pl.DataFrame:
    """(app, category, confidence) for each app without a category, ordered by id.

    Takes apps(id, name, description, snippets, categories) and contexts(user, app, key, value,
    count). There are no rows if no app has a category to learn from.
    """
    apps = apps.with_columns(category=pl.col("categories").cast(pl.List(pl.String)).list.first())
    if apps["category"].null_count() in (0, apps.height):
        return _RESULT.to_frame()
    apps = with_usage_tokens(apps.sort("id"), contexts)
    model = _train(apps.drop_nulls("category"))
    unlabelled = apps.filter(pl.col("category").is_null())
    return pl.concat(model.predict(batch) for batch in unlabelled.iter_slices(_BATCH))


def _train(labelled: pl.DataFrame) -> _Model:
    examples = _examples(labelled)
    categories = examples["category"].unique().sort()
    labels = categories.search_sorted(examples["category"]).to_numpy().astype(np.intp)
    counts = count_features(examples)
    vocabulary = Vocabulary.learn(counts, _MAX_WEIGHTS_PER_BLOCK // len(categories))
    vectors = vocabulary.vectors(counts)
    del counts
    log_prior = np.log(np.bincount(labels) / len(labels)).astype(np.float32)
    is_usage = vocabulary.is_usage()
    trials = []
    for weight in _USAGE_WEIGHTS if is_usage.any() else (0.0,):
        emphasis = np.where(is_usage, weight, 1).astype(np.float32)
        scale, loss = _validate(_emphasise(vectors, emphasis), labels, log_prior)
        trials.append((loss, scale, emphasis))
    _, scale, emphasis = min(trials, key=lambda trial: trial[0])
    weights = fit_weights(_emphasise(vectors, emphasis), labels, log_prior)
    weights *= scale * emphasis[:, None]
    return _Model(categories, vocabulary, weights, log_prior)


def _examples(labelled: pl.DataFrame) -> pl.DataFrame:
    shuffled = labelled.sort(pl.Series([zlib.crc32(i.encode()) for i in labelled["id"]]), "id")
    place = (pl.int_range(pl.len()) / pl.len()).over("category")
    return shuffled.sort(place, maintain_order=True).head(_MAX_EXAMPLES)


def _emphasise(vectors: csr_array, emphasis: Floats) -> csr_array:
    values = vectors.data * emphasis[vectors.indices]
    return csr_array((values, vectors.indices, vectors.indptr), shape=vectors.shape)


def _validate(
    vectors: csr_array, labels: NDArray[np.intp], log_prior: Floats
) -> tuple[float, float]:
    folds = np.arange(len(labels)) % _FOLDS
    evidence, truth = [], []
    for fold in range(_FOLDS):
        held = folds == fold
        evidence.append(vectors[held] @ fit_weights(vectors[~held], labels[~held], log_prior))
        truth.extend(labels[held])
        if len(truth) >= _ENOUGH_HELD_OUT:
            break
    return calibrate(np.concatenate(evidence), np.array(truth), log_prior)
