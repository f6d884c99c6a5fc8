"""From the probability that a model gives its answer to the chance that the answer is right."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

type Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: confidence = sigmoid(slope · logit(max p) + shift).

    A softmax alone leaves sure answers too sure and doubtful ones too doubtful.
    """

    curve: Doubles  # the slope's logarithm, and the shift

    @classmethod
    def fit(
        cls, chances: Doubles, labels: NDArray[np.intp], start: Doubles, caution: float
    ) -> Self:
        """`caution` keeps a handful of lucky labels from moving the curve from `start`."""
        right = np.where(chances.argmax(axis=1) == labels, 1, -1)
        odds = _log_odds(chances)

        def loss(curve: Doubles) -> float:
            fit = log_expit(right * (np.exp(curve[0]) * odds + curve[1])).sum()
            return float(caution * ((curve - start) ** 2).sum() - fit)

        return cls(np.asarray(minimize(loss, start, bounds=[(-5, 1.5)] * 2, tol=1e-5).x))

    def confidence(self, chances: Doubles) -> Doubles:
        """In each row's most likely column."""
        return np.asarray(expit(np.exp(self.curve[0]) * _log_odds(chances) + self.curve[1]))


def _log_odds(chances: Doubles) -> Doubles:
    return np.asarray(logit(chances.max(axis=1).clip(max=1 - 1e-6)))
