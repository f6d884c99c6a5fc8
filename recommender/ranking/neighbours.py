"""Which apps go together. A pair counts only if three people have both of its apps."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import (
    Array,
    binary,
    identity,
    scale_columns,
    scale_rows,
    shares,
    top_product,
    unit_rows,
    with_values,
)
from recommender.privacy import MIN_PEOPLE

HEAD = 4000  # the most used apps, which the regression covers; its cost is the cube of this
NEIGHBOURS = 200


def tastes(data: Matrices, emphasis: float) -> csr_array:
    """Users × apps: how much each is used, to a power, averaging 1 in a row."""
    weights = shares(with_values(data.profiles, data.profiles.data**emphasis))
    return scale_rows(weights, np.diff(weights.indptr))


def regression(data: Matrices, ridge: float) -> csr_array:
    """EASE: B = I − P / diag(P), with P = (XᵀX + λI)⁻¹, cut to each row's largest magnitudes."""
    counts, size = data.user_counts, len(data.apps)
    shared = np.count_nonzero(counts >= MIN_PEOPLE)
    head = np.sort(np.argsort(-counts, kind="stable")[: min(HEAD, shared)])
    if len(head) < 2:
        return csr_array((size, size), dtype=np.float32)
    used = binary(data.profiles)[:, head]
    gram = (used.T @ used).toarray(order="F")
    pooled = gram >= MIN_PEOPLE
    gram[np.diag_indices_from(gram)] += ridge
    inverse, _ = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)
    diagonal = inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    weights = np.ascontiguousarray(inverse + inverse.T)
    weights *= -(data.offered[head] / diagonal)
    weights *= pooled
    magnitudes = np.abs(weights)
    magnitudes.partition(kept := max(len(head) - NEIGHBOURS, 0), axis=1)
    rows, columns = np.nonzero(np.abs(weights) >= magnitudes[:, [kept]].clip(min=1e-6))
    at = head[rows].astype(np.int32), head[columns].astype(np.int32)
    return csr_array((weights[rows, columns], at), shape=(size, size))


def walk(data: Matrices, damping: float) -> csr_array:
    """RP3β: the chance of walking app → user → app, over the target's popularity to the β."""
    used = binary(data.profiles)
    lift = (data.user_counts.clip(min=1) / data.user_counts.max(initial=1)) ** -damping
    onward = scale_columns(shares(used), lift * data.offered)
    outward, itself = shares(used.T.tocsr()), identity(len(lift))
    return top_product(outward, onward, NEIGHBOURS, support=MIN_PEOPLE, excluded=itself)


def confidences(data: Matrices, emphasis: float, rarity: float) -> csr_array:
    """Tastes, in which an app counts for less, by a power of its popularity, the more have it."""
    counts, shared = data.user_counts.clip(min=1), shared_apps(data)
    typical = counts[shared].mean() if shared.any() else 1
    return scale_columns(tastes(data, emphasis), shared * (counts / typical) ** -rarity)


def shared_apps(data: Matrices) -> Array:
    """The apps that each of their users shares with three others; the rest would be tracers."""
    return data.user_counts > MIN_PEOPLE


def cosines(data: Matrices) -> csr_array:
    """Apps × apps: the people who have both, over the geometric mean of those who have each."""
    by_app = unit_rows(binary(data.profiles).T.tocsr())
    itself = identity(len(data.apps))
    return top_product(by_app, by_app.T.tocsr(), NEIGHBOURS, support=MIN_PEOPLE, excluded=itself)
