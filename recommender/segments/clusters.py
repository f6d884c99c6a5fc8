"""k-means over a few directions of what people use, and where and when."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.utils.extmath import randomized_svd

from recommender.affinity.matrices import Matrices
from recommender.affinity.pools import by_owner
from recommender.affinity.products import Array, binary, scale_columns, shares, unit_rows
from recommender.privacy import MIN_PEOPLE

SMALLEST = 15  # people in a segment, on average
COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24)
CONTEXT_WEIGHT = 0.5  # beside 1 for apps
_DIRECTIONS = 24
_FITTED, _COMPARED = 10_000, 1500  # people


def count_segments(data: Matrices) -> int:
    """The number with the best silhouette, or 0 where people are too few or all alike."""
    points = _sample(_points(data)[1], _COMPARED)
    return _best_count(points.tobytes(), points.dtype.str, points.shape)


@lru_cache(1)  # the ranking job asks again what the segments job did, unless the data has changed
def _best_count(cells: bytes, kind: str, shape: tuple[int, ...]) -> int:
    points = np.frombuffer(cells, kind).reshape(shape)
    most = min(len(points) // SMALLEST, len(np.unique(points.round(3), axis=0)))
    fits = {
        count: round(silhouette_score(points, _fit(points, count).labels_), 4)
        for count in COUNTS
        if count <= most
    }
    return max(fits, key=fits.__getitem__, default=0)


def memberships(data: Matrices, count: int) -> csr_array:
    """Users × segments, the largest first. Somebody without a shared app is in none."""
    shape = len(data.users), count
    people, points = _points(data) if count else (np.empty(0, int), np.empty((0, 1)))
    sample = _sample(points, _FITTED)
    count = min(count, len(np.unique(sample.round(3), axis=0)))
    if not count:
        return csr_array(shape, dtype=np.float32)
    labels = _fit(sample, count).predict(points)
    by_size = np.argsort(-np.bincount(labels), kind="stable").argsort()
    at = people.astype(np.int32), by_size[labels].astype(np.int32)
    return csr_array((np.ones(len(people), np.float32), at), shape=shape)


def habits(data: Matrices) -> csr_array:
    """Users × places, then the values of each context: their share of the person's apps."""
    owners = by_owner(data)
    uses = [data.sightings, *(context.uses for context in data.contexts.values())]
    return hstack([shares(owners @ shares(each)) for each in uses], format="csr")


def _points(data: Matrices) -> tuple[Array, Array]:
    apps = _telling(data.profiles)
    people = np.flatnonzero(np.diff(apps.indptr))
    if len(people) < 2 * SMALLEST:
        return people[:0], np.empty((0, 1))
    profiles = hstack([apps, CONTEXT_WEIGHT * _telling(habits(data))], format="csr")[people]
    _, _, directions = randomized_svd(profiles, _DIRECTIONS, n_iter=4, random_state=0)
    points = profiles @ directions.T
    return people, points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-9)


def _telling(profiles: csr_array) -> csr_array:
    """TF-IDF, of the columns that each of their people shares with three others."""
    people = binary(profiles).sum(axis=0)
    rarity = np.log((profiles.shape[0] + 1) / people.clip(min=1))
    return unit_rows(scale_columns(profiles, rarity * (people > MIN_PEOPLE)))


def _sample(points: Array, size: int) -> Array:
    return points[np.random.default_rng(0).permutation(len(points))[:size]]


def _fit(points: Array, count: int) -> KMeans:
    return KMeans(count, n_init=3, random_state=0).fit(points)
