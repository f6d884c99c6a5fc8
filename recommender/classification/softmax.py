"""Multinomial logistic regression that holds nothing larger than its own weights.

scikit-learn's L-BFGS keeps some twenty copies of them: gigabytes, for n-grams by categories.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recommender.text.meanings import Floats

_EPOCHS = 5
_STEP = 1.1
_MARGIN = 1.0


def fit_weights(
    vectors: csr_array, targets: Floats, log_prior: Floats, rows: NDArray[np.intp]
) -> Floats:
    """W, features by categories, for P(category | x) = softmax(log prior + x·W).

    Stochastic gradient descent on the log loss of `rows`, each of whose `targets` add up to 1.
    Its step falls to zero over a few passes, and stopping that early is the regulariser. The right
    category is handicapped by a margin, so that narrow wins still teach something.
    """
    weights = np.zeros((vectors.shape[1], len(log_prior)), np.float32)
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(rows) for _ in range(_EPOCHS)])
    steps = np.linspace(_STEP, 0, len(order), endpoint=False, dtype=np.float32)
    _descend(
        vectors.indptr, vectors.indices, vectors.data, targets, log_prior, order, steps, weights
    )
    return weights


@numba.njit(fastmath=True, cache=True, nogil=True)
def _descend(
    starts: NDArray[np.int32],
    columns: NDArray[np.int32],
    values: Floats,
    targets: Floats,
    log_prior: Floats,
    order: NDArray[np.intp],
    steps: Floats,
    weights: Floats,
) -> None:
    categories = len(log_prior)
    for turn, app in enumerate(order):
        gradient = log_prior - np.float32(_MARGIN) * targets[app]
        for entry in range(starts[app], starts[app + 1]):
            row, value = np.uintp(columns[entry]), values[entry]
            for category in range(categories):
                gradient[category] += value * weights[row, category]
        gradient = np.exp(gradient - gradient.max())
        gradient /= gradient.sum()
        gradient -= targets[app]
        for entry in range(starts[app], starts[app + 1]):
            row, value = np.uintp(columns[entry]), values[entry] * steps[turn]
            for category in range(categories):
                weights[row, category] -= value * gradient[category]
