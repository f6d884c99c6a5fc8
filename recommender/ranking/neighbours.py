"""Two item-to-item models, apps × apps, and the choice of their hyper-parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import (
    binary,
    identity,
    row_numbers,
    scale_columns,
    scale_rows,
    shares,
    top_product,
    values_at,
    with_values,
)
from recommender.evaluation.holdout import TOP, Holdout, ndcg

HEAD = 4000  # the most used apps, which the regression covers; its cost is the cube of this
NEIGHBOURS = 200


@dataclass(frozen=True)
class Tuning:
    ridge: float = 100.0  # λ
    damping: float = 0.3  # β
    emphasis: float = 0.5  # the power to which amounts of use are raised


def tastes(data: Matrices, emphasis: float) -> csr_array:
    """Users × apps: how much each is used, to a power, averaging 1 in a row."""
    weights = shares(with_values(data.profiles, data.profiles.data**emphasis))
    return scale_rows(weights, np.diff(weights.indptr))


def regression(data: Matrices, ridge: float) -> csr_array:
    """EASE: B = I − P / diag(P), with P = (XᵀX + λI)⁻¹, cut to each row's largest magnitudes."""
    counts, size = data.user_counts, len(data.apps)
    head = np.sort(np.argsort(-counts, kind="stable")[: min(HEAD, np.count_nonzero(counts > 1))])
    if len(head) < 2:
        return csr_array((size, size), dtype=np.float32)
    used = binary(data.profiles)[:, head]
    gram = (used.T @ used).toarray(order="F")
    gram[np.diag_indices_from(gram)] += ridge
    inverse, _ = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)
    diagonal = inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    weights = np.ascontiguousarray(inverse + inverse.T)
    weights *= -(data.offered[head] / diagonal)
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
    return top_product(shares(used.T.tocsr()), onward, NEIGHBOURS, excluded=identity(len(lift)))


def tune(holdout: Holdout) -> Tuning:
    """Choose each hyper-parameter by the NDCG of its own model on held-out apps."""
    data = holdout.seen

    def quality(model: csr_array, emphasis: float = Tuning.emphasis) -> float:
        left, owned = tastes(data, emphasis)[holdout.users], data.owned[holdout.users]
        top = top_product(left, model, TOP, excluded=owned)
        hits = values_at(holdout.wanted, top) > 0
        return ndcg(row_numbers(top), top.data, hits, np.diff(holdout.wanted.indptr))

    ridge = _climb(
        lambda value: quality(regression(data, value)), [10, 30, 100, 300, 1e3, 3e3, 1e4], 2
    )
    damping = _climb(lambda value: quality(walk(data, value)), [0, 0.15, 0.3, 0.5, 0.7], 2)
    model = walk(data, damping)
    return Tuning(ridge, damping, max([0.5, 0, 1, 2], key=lambda value: quality(model, value)))


def _climb(quality: Callable[[float], float], grid: Sequence[float], start: int) -> float:
    """Step along the grid from `start` for as long as quality rises."""
    at, best = start, quality(grid[start])
    for step in (1, -1):
        while 0 <= at + step < len(grid) and (tried := quality(grid[at + step])) > best:
            at, best = at + step, tried
        if at != start:
            break
    return grid[at]
