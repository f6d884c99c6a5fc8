"""The weights of the signals: a multinomial logit over each person's candidates.

score = Σ_signals Σ_knots w · log(1 + value / knot), with every w ≥ 0. So each signal has a rising
curve of its own, and one that says nothing about an app contributes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize

from recommender.affinity.products import Array, row_numbers, values_at
from recommender.evaluation.holdout import Holdout, ndcg
from recommender.ranking.signals import SIGNALS, Signals

KNOTS = (0.002, 0.02, 0.2, 2.0)
MIN_USERS = 30  # with fewer held-out people, the prior weights apply as they are
SHRINKAGE = 3.0
FLOOR = 0.05  # of its prior weight, which a signal always keeps

_PRIOR_STRENGTHS = {
    "regression": 0.3,
    "walk": 0.4,
    "direct_contacts": 0.4,
    "circle": 0.3,
    "used_there": 0.3,
    "used_nearby": 0.1,
    "visitors": 0.3,
    "area": 0.2,
    "affinity": 0.4,
    "popularity": 0.4,
}
PRIOR = np.outer([_PRIOR_STRENGTHS[name] for name in (*SIGNALS, "popularity")], [0, 1, 0.5, 0])


@dataclass(frozen=True)
class Sample:
    """Candidates of held-out people, and which of them those people really had."""

    rows: Array
    values: Array  # the signals, then popularity × candidates
    hits: Array
    wanted: Array  # by row


@dataclass(frozen=True)
class Blend:
    weights: Array  # the signals, then popularity × KNOTS
    validation: dict[str, float]


def relative_popularity(popularity: Array) -> Array:
    return np.asarray(popularity / popularity.max(initial=1), np.float32)


def curve(values: Array, weights: Array) -> Array:
    """One signal's contribution."""
    total = np.zeros(len(values), np.float32)
    for knot, weight in zip(KNOTS, weights.tolist(), strict=True):
        if weight:
            total += weight * np.log1p(values / knot)
    return total


def sample(signals: Signals, holdout: Holdout) -> Sample:
    found = signals.candidates(holdout.users)
    popular = relative_popularity(signals.popularity)[found.pairs.indices]
    return Sample(
        rows=row_numbers(found.pairs),
        values=np.vstack([found.values, popular]),
        hits=values_at(holdout.wanted, found.pairs) > 0,
        wanted=np.diff(holdout.wanted.indptr),
    )


def fit_blend(samples: Sequence[Sample]) -> Blend:
    if sum(len(np.unique(part.rows[part.hits])) for part in samples) < MIN_USERS:
        return Blend(PRIOR, {"users": 0})
    firsts = np.cumsum([0, *(len(part.wanted) for part in samples)])
    rows = np.concatenate([part.rows + first for part, first in zip(samples, firsts, strict=False)])
    values = np.hstack([part.values for part in samples])
    hits = np.concatenate([part.hits for part in samples])
    wanted = np.concatenate([part.wanted for part in samples])

    weights, present = PRIOR.copy(), values.any(axis=1)
    useful = np.isin(rows, rows[hits])
    weights[present] = _maximise(
        rows[useful], values[present][:, useful], hits[useful], PRIOR[present]
    )
    scores = np.sum([curve(*signal) for signal in zip(values, weights, strict=True)], axis=0)
    return Blend(
        weights,
        {
            "users": len(wanted),
            "ndcg": round(ndcg(rows, scores, hits, wanted), 4),
            "popular_ndcg": round(ndcg(rows, values[-1], hits, wanted), 4),
        },
    )


def _maximise(rows: Array, values: Array, hits: Array, prior: Array) -> Array:
    """Maximise Σ_people mean log softmax(score)[held-out apps] − SHRINKAGE · ‖w − prior‖²."""
    _, starts, sizes = np.unique(rows, return_index=True, return_counts=True)
    features = np.empty((prior.size, len(rows)), np.float32)
    for at, (signal, knot) in enumerate(np.ndindex(prior.shape)):
        np.log1p(values[signal] / KNOTS[knot], out=features[at])
    targets = (hits / np.repeat(np.add.reduceat(hits, starts, dtype=int), sizes)).astype(np.float32)
    spread = np.array([feature.std() for feature in features], float) + 0.05

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = scaled / spread
        scores = weights.astype(np.float32) @ features
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        odds = np.exp(scores)
        totals = np.add.reduceat(odds, starts)
        drift = weights - prior.ravel()
        value = np.log(totals, dtype=float).sum() - (scores[hits] * targets[hits]).sum(dtype=float)
        slope = features @ (odds / np.repeat(totals, sizes) - targets) + 2 * SHRINKAGE * drift
        return value + SHRINKAGE * drift @ drift, slope / spread

    start = prior.ravel() * spread
    options = {"maxiter": 80, "maxcor": 30, "ftol": 1e-7}
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(FLOOR * start), options=options
    )
    return np.asarray((found.x / spread).reshape(prior.shape).round(4))
