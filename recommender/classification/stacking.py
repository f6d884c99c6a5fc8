"""The second stage: a MaxEnt over the experts' scores, fitted where they had not seen the label."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from recommender.classification.calibration import Doubles
from recommender.text.meanings import Floats


def fit_blend(scores: Floats, labels: NDArray[np.intp], start: Doubles, caution: float) -> Doubles:
    """w, for P(category | app) = softmax(scores · w), with the penalty caution · |w − start|².

    No weight is negative. With few apps, leaving one out tilts the scores against its category,
    and a free weight would learn from that to say the opposite.
    """
    flat = scores.reshape(-1, len(start)).astype(np.float64)
    truth = (np.arange(len(labels)), labels)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        log_p = log_softmax((flat @ weights).reshape(scores.shape[:2]), axis=1)
        error, moved = np.exp(log_p), weights - start
        error[truth] -= 1
        penalty = caution * float(moved @ moved)
        return penalty - float(log_p[truth].sum()), error.ravel() @ flat + 2 * caution * moved

    bounds = [(weight / 50, None) for weight in start]
    return np.asarray(minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-7}).x)
