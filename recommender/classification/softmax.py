"""Multinomial logistic regression that holds nothing larger than its own weights.

scikit-learn's L-BFGS keeps some twenty copies of them, which is gigabytes for n-grams by categories.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import log_softmax

type Floats = NDArray[np.float32]

_EPOCHS = 8
_STEP = 2.0


def fit_weights(vectors: csr_array, labels: NDArray[np.intp], log_prior: Floats) -> Floats:
    """W, features by categories, for P(category | x) = softmax(log prior + x·W).

    Stochastic gradient descent on the log loss. Its step falls to zero over a few passes, and
    stopping that early is the regulariser.
    """
    weights = np.zeros((vectors.shape[1], len(log_prior)), np.float32)
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(labels)) for _ in range(_EPOCHS)])
    steps = np.linspace(_STEP, 0, len(order), endpoint=False, dtype=np.float32)
    _descend(
        vectors.indptr, vectors.indices, vectors.data, labels, log_prior, order, steps, weights
    )
    return weights


@numba.njit(fastmath=True)
def _descend(
    starts: NDArray[np.int32],
    columns: NDArray[np.int32],
    values: Floats,
    labels: NDArray[np.intp],
    log_prior: Floats,
    order: NDArray[np.intp],
    steps: Floats,
    weights: Floats,
) -> None:
    categories = len(log_prior)
    for turn, app in enumerate(order):
        gradient = log_prior.copy()
        for entry in range(starts[app], starts[app + 1]):
            row, value = weights[columns[entry]], values[entry]
            for category in range(categories):
                gradient[category] += value * row[category]
        gradient = np.exp(gradient - gradient.max())
        gradient /= gradient.sum()
        gradient[labels[app]] -= 1
        for entry in range(starts[app], starts[app + 1]):
            row, value = weights[columns[entry]], values[entry] * steps[turn]
            for category in range(categories):
                row[category] -= value * gradient[category]


def calibrate(evidence: Floats, labels: NDArray[np.intp], log_prior: Floats) -> tuple[float, float]:
    """(s, loss): the s for which softmax(log prior + s · evidence) best fits held-out labels."""

    def loss(scale: float) -> float:
        log_p = log_softmax(log_prior + scale * evidence.astype(np.float64), axis=1)
        # The penalty keeps a handful of lucky or unlucky labels from pushing s to an extreme.
        return float(np.log(scale) ** 2 - log_p[np.arange(len(labels)), labels].sum())

    best = minimize_scalar(loss, bounds=(0.01, 4), options={"xatol": 0.005})
    return float(best.x), float(best.fun)
