"""Ways to score every category from one view of an app."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array, hstack

from recommender.classification.examples import Examples
from recommender.classification.softmax import fit_weights
from recommender.text.meanings import Floats, unit

_FOLDS = 5
_ENOUGH_HELD_OUT = 8000
_MAX_HELD_OUT_SCORES = 400_000
_SIMILARITY_SCALE = 10  # makes a cosine about as large as a log odds
_DISCRIMINANT_SCALE = 0.5  # likewise
_RIDGE = 0.003  # about the variance of one dimension of an embedding
_NEIGHBOURS = 3
_MAX_HOLDERS = 300  # of a keyword that is to find neighbours
_NARROW = 200  # columns: a view this narrow is cheaper as a dense matrix, however empty
_BATCH = 500


@dataclass(frozen=True)
class Scorer:
    """Scores are apps by categories by however many opinions it has."""

    score: Callable[[csr_array], Floats]
    held_out: Floats  # of the first examples, each scored without its own label


def held_out_count(examples: Examples) -> int:
    return min(examples.apps.height, _ENOUGH_HELD_OUT, _MAX_HELD_OUT_SCORES // len(examples.topics))


def maxent(view: csr_array, examples: Examples) -> Scorer:
    log_prior = np.log(examples.prior)
    return _linear(
        view, examples, lambda rows: fit_weights(view, examples.targets, log_prior, rows)
    )


def family_maxent(view: csr_array, examples: Examples) -> Scorer:
    """Learns the parents, so that a small category gains from its siblings' examples."""
    members = examples.membership
    targets, log_prior = examples.targets @ members, np.log(examples.prior @ members)
    return _linear(
        view, examples, lambda rows: fit_weights(view, targets, log_prior, rows) @ members.T
    )


def centroid(view: csr_array, examples: Examples) -> Scorer:
    """Similarity to the sum of each category's examples."""

    def fit(rows: NDArray[np.intp]) -> Floats:
        targets = np.zeros_like(examples.targets)
        targets[rows] = examples.targets[rows]
        sums = (csr_array(targets.T) @ view).toarray()
        return np.ascontiguousarray(_SIMILARITY_SCALE * unit(sums).T)

    return _linear(view, examples, fit)


def discriminant(view: csr_array, examples: Examples) -> Scorer:
    """Linear discriminant analysis: x·Σ⁻¹μ − μ·Σ⁻¹μ / 2, for each category's mean μ.

    Unlike a cosine, it discounts the directions in which the apps of one category differ.
    """
    vectors = view.toarray()

    def fit(rows: NDArray[np.intp]) -> Floats:
        rows = rows[vectors[rows].any(axis=1)]
        spread, targets = vectors[rows], examples.targets[rows]
        means = (targets.T @ spread) / (2 + targets.sum(axis=0)[:, None])
        spread -= means[examples.labels[rows]]
        covariance = spread.T @ spread / max(len(rows), 1) + _RIDGE * np.eye(view.shape[1])
        weights = _DISCRIMINANT_SCALE * solve(covariance, means.T, assume_a="pos")
        return np.vstack([weights, -(means.T * weights).sum(axis=0) / 2], dtype=np.float32)

    def with_ones(apps: csr_array) -> csr_array:
        return hstack([apps, csr_array(np.ones((apps.shape[0], 1), np.float32))], "csr")

    scorer = _linear(with_ones(view), examples, fit)
    return Scorer(lambda apps: scorer.score(with_ones(apps)), scorer.held_out)


def given(view: csr_array, examples: Examples) -> Scorer:
    """For a view that is a similarity to each category already."""

    def score(apps: csr_array) -> Floats:
        return np.asarray(_SIMILARITY_SCALE * apps.toarray()[:, :, None])

    return Scorer(score, score(view[: held_out_count(examples)]))


def neighbours(view: csr_array, examples: Examples) -> Scorer:
    """Of each category: the nearest example, and the nearest few with diminishing returns."""
    order = np.argsort(examples.labels, kind="stable")
    bounds = np.searchsorted(examples.labels[order], np.arange(len(examples.topics) + 1))
    similarity = _similarity_to(view[order])

    def score(apps: csr_array, selves: NDArray[np.intp] | None = None) -> Floats:
        nearest = np.zeros((apps.shape[0], len(examples.topics), _NEIGHBOURS), np.float32)
        for start in range(0, apps.shape[0], _BATCH):
            rows = slice(start, start + _BATCH)
            near = similarity(apps[rows])
            if selves is not None:
                near[np.arange(len(near)), selves[rows]] = 0
            for category in np.flatnonzero(np.diff(bounds)):
                best = np.sort(near[:, bounds[category] : bounds[category + 1]])[:, -_NEIGHBOURS:]
                nearest[rows, category, -best.shape[1] :] = best.clip(min=0)
        few = 1 - (1 - nearest.mean(axis=2)) ** 2
        return np.asarray(_SIMILARITY_SCALE * np.stack([nearest[:, :, -1], few], axis=2))

    held = held_out_count(examples)
    return Scorer(score, score(view[:held], np.argsort(order)[:held]))


def _similarity_to(examples: csr_array) -> Callable[[csr_array], Floats]:
    if examples.shape[1] <= max(_NARROW, 2 * np.diff(examples.indptr).max()):
        dense = examples.toarray().T
        return lambda apps: apps.toarray() @ dense
    # Common words would make every app a neighbour of every other, at a cost to match.
    is_rare = np.bincount(examples.indices, minlength=examples.shape[1]) <= _MAX_HOLDERS
    index = examples.multiply(is_rare).T.tocsr()
    index.eliminate_zeros()
    return lambda apps: (apps @ index).toarray()


def _linear(
    view: csr_array, examples: Examples, fit: Callable[[NDArray[np.intp]], Floats]
) -> Scorer:
    """The mean of fits that each leave out a fold. Large samples need only two.

    One fit to all the examples would have larger weights than those that were validated.
    """
    rows = np.arange(view.shape[0])
    folds = np.array_split(rows, _FOLDS)
    folds = [fold for fold in folds if not len(fold) or fold[0] < _ENOUGH_HELD_OUT]
    mean = np.zeros((view.shape[1], len(examples.topics)), np.float32)
    scores = []
    for fold in folds:
        weights = fit(np.setdiff1d(rows, fold))
        scores.append(view[fold] @ weights)
        mean += weights / len(folds)
    held_out = np.concatenate(scores)[: held_out_count(examples), :, None].copy()
    return Scorer(lambda apps: (apps @ mean)[:, :, None], held_out)
