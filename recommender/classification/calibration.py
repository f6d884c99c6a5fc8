"""From a model's evidence to a category and the chance that it is right."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, logit, softmax

from recommender.classification.softmax import Floats

type Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Calibration:
    """Two stages, both fitted to held-out labels.

    p = softmax(a · log prior + b · evidence)
    confidence = sigmoid(slope · logit(max p) + shift)

    The first alone leaves sure answers too sure and doubtful ones too doubtful.
    """

    log_prior: Floats
    log_scales: Doubles  # of a and b
    curve: Doubles  # the slope's logarithm, and the shift
    loss: float

    @classmethod
    def fit(cls, evidence: Floats, labels: NDArray[np.intp], log_prior: Floats) -> Self:
        def category_loss(log_scales: Doubles) -> float:
            log_p = log_softmax(_scores(evidence, log_prior, log_scales), axis=1)
            return -float(log_p[np.arange(len(labels)), labels].sum())

        def confidence_loss(curve: Doubles) -> float:
            return -float(log_expit(right * _log_odds(scores, curve)).sum())

        log_scales = _minimise(category_loss)
        scores = _scores(evidence, log_prior, log_scales)
        right = np.where(scores.argmax(axis=1) == labels, 1, -1)
        return cls(log_prior, log_scales, _minimise(confidence_loss), category_loss(log_scales))

    def decide(self, evidence: Floats) -> tuple[NDArray[np.intp], Doubles]:
        """Each row's best category, and the confidence in it."""
        scores = _scores(evidence, self.log_prior, self.log_scales)
        return scores.argmax(axis=1), expit(_log_odds(scores, self.curve))


def _scores(evidence: Floats, log_prior: Floats, log_scales: Doubles) -> Doubles:
    scales = np.exp(log_scales)
    return np.asarray(scales[0] * log_prior + scales[1] * evidence)


def _log_odds(scores: Doubles, curve: Doubles) -> Doubles:
    best = softmax(scores, axis=1).max(axis=1).clip(max=1 - 1e-6)
    return np.asarray(np.exp(curve[0]) * logit(best) + curve[1])


def _minimise(loss: Callable[[Doubles], float]) -> Doubles:
    # The penalty keeps a handful of lucky or unlucky labels from pushing a parameter to an extreme.
    best = minimize(lambda x: loss(x) + x @ x, np.zeros(2), bounds=[(-5, 1.5)] * 2, tol=1e-5)
    return np.asarray(best.x)
