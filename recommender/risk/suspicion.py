"""The chance that an app is malicious, learned from verdicts."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.tree import ExtraTreeClassifier

from recommender.risk.verdicts import commonest, matrix

_FOLDS = 5
_TREES = 80
_DEPTH = 40  # bounds the time that verdicts with no pattern take
_BATCH = 5000
# A model sees at most this many apps of each verdict, which bounds the time and memory of fitting.
_MAX_SAMPLES = 15_000
# The imagined apps without a verdict that are malicious as often as those with one.
_RATE_PRIOR = 20


def suspicion(
    examples: pl.DataFrame, granted: pl.DataFrame, members: pl.DataFrame, points: pl.Series
) -> pl.Series:
    """A probability for each app. `points` are those that need no verdicts.

    A forest and a logistic regression are blended and calibrated on their out-of-fold guesses.
    An app with a verdict keeps that guess, made without its family; the rest get a forest of the
    same size, drawn from all the folds, and the mean of their lines.
    """
    inputs = _features(examples, granted, members, points)
    rows, malicious = examples["app"].to_numpy(), examples["malicious"].to_numpy()
    weights = examples["weight"].to_numpy()
    unjudged = np.setdiff1d(np.arange(len(points)), rows)
    guesses = np.zeros((len(points), 2))
    folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0)
    trees: list[ExtraTreeClassifier] = []
    for fit, held in folds.split(rows, malicious, examples["family"].to_numpy()):
        forest, line = _fit(inputs[rows[fit]], malicious[fit], weights[fit])
        asked = inputs[rows[held]]
        guesses[rows[held]] = np.c_[_vote(forest, asked), line.decision_function(asked)]
        guesses[unjudged, 1] += line.decision_function(inputs)[unjudged] / _FOLDS
        trees += forest[: _TREES // _FOLDS]
    guesses[unjudged, 0] = _vote(trees, inputs[unjudged])
    odds = LogisticRegression().fit(guesses[rows], malicious).decision_function(guesses)
    return pl.Series(expit(odds + _shift(odds[unjudged], malicious)).round(6))


def _features(
    examples: pl.DataFrame, granted: pl.DataFrame, members: pl.DataFrame, points: pl.Series
) -> sparse.csr_array:
    counts = np.bincount(granted["app"].to_numpy(), minlength=len(points))
    blocks = [sparse.csr_array(np.log1p(np.c_[points.to_numpy(), counts]).round(4))]
    for facts, column in ((granted, "permission"), (members, "category")):
        features = commonest(facts, column, examples)
        entries = facts.join(features, on=column)
        blocks.append(
            matrix(entries, pl.ones(len(entries), eager=True), (len(points), len(features)))
        )
    return sparse.hstack(blocks, format="csr", dtype=np.float32)


def _fit(
    known: sparse.csr_array, malicious: np.ndarray, weights: np.ndarray
) -> tuple[list[ExtraTreeClassifier], LogisticRegression]:
    sides = (np.flatnonzero(malicious == side) for side in (True, False))
    sample = np.concatenate([rows[:: 1 + len(rows) // _MAX_SAMPLES] for rows in sides])
    known, malicious, weights = known[sample], malicious[sample], weights[sample]
    forest = ExtraTreesClassifier(_TREES, max_depth=_DEPTH, n_jobs=-1, random_state=0)
    forest.fit(known, malicious, weights)
    line = LogisticRegression(alpha=3, solver="newton-cholesky").fit(known, malicious, weights)
    return forest.estimators_, line


def _vote(trees: list[ExtraTreeClassifier], asked: sparse.csr_array) -> np.ndarray:
    """The log odds of the trees' mean answer."""
    share = np.zeros(asked.shape[0])
    for start in range(0, len(share), _BATCH):
        batch = asked[start : start + _BATCH].toarray()
        for tree in trees:
            share[start : start + _BATCH] += tree.predict_proba(batch, check_input=False)[:, 1]
    return np.asarray(logit(0.01 + 0.98 * share / len(trees)))


def _shift(odds: np.ndarray, malicious: np.ndarray) -> float:
    """What to add to log odds, since malware may be far rarer overall than among verdicts.

    The rate among the apps without a verdict is estimated by expectation maximisation.
    """
    judged, shift = malicious.mean(), 0.0
    for _ in range(100):
        rate = (expit(odds + shift).sum() + _RATE_PRIOR * judged) / (len(odds) + _RATE_PRIOR)
        shift = logit(rate) - logit(judged)
    return min(float(shift), 0.0)
