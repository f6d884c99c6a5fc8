"""The maximum-entropy classifier: what it trains on, how it is validated, and its answers."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recommender.classification.calibration import Calibration
from recommender.classification.features import BATCH, Vocabulary
from recommender.classification.softmax import Floats, fit_weights
from recommender.classification.tokens import with_usage_tokens

_RESULT = pl.Schema({"app": pl.String, "category": pl.String, "confidence": pl.Float64})
_MAX_EXAMPLES = 20_000
_MAX_CATEGORIES = 500
_MAX_WEIGHTS_PER_BLOCK = 4_000_000
_FOLDS = 5
_ENOUGH_HELD_OUT = 2000
_USAGE_WEIGHTS = (0.1, 0.4, 1.0)


@dataclass(frozen=True)
class _Model:
    categories: pl.Series
    vocabulary: Vocabulary
    weights: Floats
    calibration: Calibration
    # The chance that an app belongs to any of the categories seen, by Laplace's rule of succession.
    coverage: float

    def predict(self, apps: pl.DataFrame) -> pl.DataFrame:
        best, chance = self.calibration.decide(self.vocabulary.vectors(apps) @ self.weights)
        confidence = pl.Series(self.coverage * chance).round(4)
        return pl.DataFrame([apps["id"], self.categories.gather(best), confidence], _RESULT)


@dataclass(frozen=True)
class _Fold:
    """Weights fitted without some of the apps, what they say of those apps, and the truth."""

    weights: Floats
    evidence: Floats
    labels: NDArray[np.intp]


def classify(apps: pl.DataFrame, contexts: pl.DataFrame) -> pl.DataFrame:
    """(app, category, confidence) for each app without a category, ordered by id.

    Takes apps(id, name, description, snippets, categories) and contexts(user, app, key, value,
    count). There are no rows if no app has a category to learn from.
    """
    apps = apps.with_columns(category=pl.col("categories").cast(pl.List(pl.String)).list.first())
    if apps["category"].null_count() in (0, apps.height):
        return _RESULT.to_frame()
    apps = with_usage_tokens(apps.sort("id"), contexts)
    model = _train(apps)
    unlabelled = apps.filter(pl.col("category").is_null())
    return pl.concat(model.predict(batch) for batch in unlabelled.iter_slices(BATCH))


def _train(apps: pl.DataFrame) -> _Model:
    sizes = apps["category"].drop_nulls().value_counts()
    largest = sizes.top_k(_MAX_CATEGORIES, by=["count", "category"], reverse=[False, True])
    categories = largest["category"].sort()
    labelled = _sample(apps.filter(pl.col("category").is_in(categories.implode())))
    # A category's name is one more example of it, which counts where it has few others.
    names = pl.DataFrame({"name": categories, "category": categories})
    examples = pl.concat([labelled, names], how="diagonal_relaxed")
    labels = categories.search_sorted(examples["category"]).to_numpy().astype(np.intp)
    log_prior = np.log(np.bincount(labels) / len(labels)).astype(np.float32)
    vocabulary = Vocabulary.learn(
        pl.concat([examples, _sample(apps.filter(pl.col("category").is_null()))]),
        limit=_MAX_WEIGHTS_PER_BLOCK // len(categories),
    )
    vectors, is_usage = vocabulary.vectors(examples), vocabulary.is_usage()
    trials = []
    for weight in _USAGE_WEIGHTS if is_usage.any() else (1.0,):
        emphasis = np.where(is_usage, weight, 1).astype(np.float32)
        folds = _folds(_emphasise(vectors, emphasis), labels, log_prior, labelled.height)
        trials.append((_validate(folds, log_prior), emphasis))
    calibration, emphasis = min(trials, key=lambda trial: trial[0].loss)
    # One fit to all the examples would have larger weights than those that were calibrated.
    weights = np.zeros((len(emphasis), len(categories)), np.float32)
    for fold in _folds(_emphasise(vectors, emphasis), labels, log_prior, labelled.height):
        weights += fold.weights
    weights *= emphasis[:, None] / _FOLDS
    coverage = (float(largest["count"].sum()) + 1) / (float(sizes["count"].sum()) + 2)
    return _Model(categories, vocabulary, weights, calibration, coverage)


def _sample(apps: pl.DataFrame) -> pl.DataFrame:
    """A bounded sample that keeps each category and its share, in an order that only ids decide."""
    shuffled = apps.sort(pl.Series([zlib.crc32(i.encode()) for i in apps["id"]]), "id")
    place = (pl.int_range(pl.len()) / pl.len()).over("category")
    chosen = shuffled.with_row_index("turn").sort(place, "turn").head(_MAX_EXAMPLES)
    return chosen.sort("turn").drop("turn")


def _emphasise(vectors: csr_array, emphasis: Floats) -> csr_array:
    values = vectors.data * emphasis[vectors.indices]
    return csr_array((values, vectors.indices, vectors.indptr), shape=vectors.shape)


def _folds(
    vectors: csr_array, labels: NDArray[np.intp], log_prior: Floats, apps: int
) -> Iterator[_Fold]:
    """Only the first `apps` rows are ever held out: the rest are the categories' names."""
    for fold in range(_FOLDS):
        held = np.arange(fold, apps, _FOLDS)
        rest = np.setdiff1d(np.arange(len(labels)), held)
        weights = fit_weights(vectors, labels, log_prior, rest)
        yield _Fold(weights, vectors[held] @ weights, labels[held])


def _validate(folds: Iterator[_Fold], log_prior: Floats) -> Calibration:
    evidence, labels = [], []
    for fold in folds:
        evidence.append(fold.evidence)
        labels += fold.labels.tolist()
        if len(labels) >= _ENOUGH_HELD_OUT:
            break
    return Calibration.fit(np.concatenate(evidence), np.array(labels), log_prior)
