"""People and apps as short vectors: alternating least squares for implicit feedback.

Minimises Σ c · (has − person · app)² + λ(‖people‖² + ‖apps‖²) over every pair, where c is 1 for an
app that the person lacks (Hu, Koren and Volinsky, 2008).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from recommender.affinity.products import Array, dots_at

SIZE = 64
SWEEPS = 10
_STEPS = 3  # of conjugate gradients for each vector in a sweep, from where the last one left it


class Factors(NamedTuple):
    people: Array
    apps: Array

    def at(self, users: Array, pairs: csr_array) -> Array:
        """person · app at the stored entries of `pairs`, which has a row for each of `users`."""
        return dots_at(self.people[users], self.apps, pairs)


def factorise(surplus: csr_array, ridge: float) -> Factors:
    """`surplus` is users × apps: c − 1 for each app that a person has."""
    people = np.zeros((surplus.shape[0], SIZE), np.float32)
    apps = np.random.default_rng(0).standard_normal((surplus.shape[1], SIZE), np.float32) / 100
    by_app = surplus.T.tocsr()
    apps[np.diff(by_app.indptr) == 0] = 0
    penalty = ridge * np.eye(SIZE, dtype=np.float32)
    for _ in range(SWEEPS):
        for rows, moving, fixed in (surplus, people, apps), (by_app, apps, people):
            _sweep(rows.indptr, rows.indices, rows.data, moving, fixed, fixed.T @ fixed + penalty)
    return Factors(people, apps)


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    starts: Array, columns: Array, surplus: Array, moving: Array, fixed: Array, gram: Array
) -> None:
    residual, image = np.zeros(SIZE, np.float32), np.zeros(SIZE, np.float32)
    for row in range(len(moving)):
        held, weights = (
            columns[starts[row] : starts[row + 1]],
            surplus[starts[row] : starts[row + 1]],
        )
        if not len(held):
            continue
        vector = moving[row]
        _apply(gram, fixed, held, weights, vector, image)
        residual[:] = -image
        for i in range(len(held)):
            _add(residual, np.float32(1) + weights[i], fixed[held[i]])
        direction, norm = residual.copy(), _dot(residual, residual)
        for _ in range(_STEPS):
            if norm < 1e-12:
                break
            _apply(gram, fixed, held, weights, direction, image)
            step = norm / _dot(direction, image)
            _add(vector, step, direction)
            _add(residual, -step, image)
            previous, norm = norm, _dot(residual, residual)
            direction *= norm / previous
            direction += residual


# Inlined, or freshly compiled code would round otherwise than code read from the cache.
@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _apply(gram: Array, fixed: Array, held: Array, weights: Array, v: Array, out: Array) -> None:
    """out = (gram + Σ weight · y yᵀ) v, over the vectors y of what is held."""
    for k in range(SIZE):
        out[k] = _dot(gram[k], v)
    for i in range(len(held)):
        _add(out, weights[i] * _dot(fixed[held[i]], v), fixed[held[i]])


# At this length, a call into BLAS or a temporary array costs more than the arithmetic.
@njit(cache=True, fastmath=True, inline="always")
def _dot(a: Array, b: Array) -> np.float32:
    total = np.float32(0)
    for k in range(SIZE):
        total += a[k] * b[k]
    return total


@njit(cache=True, fastmath=True, inline="always")
def _add(total: Array, factor: np.float32, vector: Array) -> None:
    for k in range(SIZE):
        total[k] += factor * vector[k]
