"""Each vector's nearest others, in time that grows as n log n."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recommender.text.meanings import Floats

_BLOCK = 4096  # vectors that are all compared with each other
_POWER_STEPS = 8


def nearest(vectors: Floats, k: int) -> csr_array:
    """The k largest positive cosines of each unit vector. Exact if they fit in one block."""
    size = len(vectors)
    others, cosines = np.zeros((size, k), np.int32), np.zeros((size, k), np.float32)
    for rows in _blocks(vectors, np.flatnonzero(vectors.any(axis=1))):
        block = vectors[rows] @ vectors[rows].T
        np.fill_diagonal(block, 0)
        kept = min(k, len(rows))
        best = np.argpartition(block, -kept, axis=1)[:, -kept:]
        others[rows, :kept] = rows[best]
        cosines[rows, :kept] = np.take_along_axis(block, best, axis=1)
    at = np.nonzero(cosines > 0)
    return csr_array((cosines[at], (at[0], others[at])), shape=(size, size))


def _blocks(vectors: Floats, rows: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Halved, again and again, across the direction in which they differ most."""
    if len(rows) > _BLOCK:
        for half in np.array_split(rows[_order(vectors[rows])], 2):
            yield from _blocks(vectors, half)
    elif len(rows):
        yield rows


def _order(vectors: Floats) -> NDArray[np.intp]:
    """Along their first principal component."""
    spread = vectors - vectors.mean(axis=0)
    places = spread @ spread[0]
    for _ in range(_POWER_STEPS):
        places = spread @ (places @ spread)
        places /= max(np.abs(places).max(), 1e-9)
    return np.argsort(places, kind="stable")
