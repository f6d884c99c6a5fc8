"""The weights of the signals: a multinomial logit over each person's candidates.

score = Σ_signals Σ_knots w · log(1 + value / knot), with every w ≥ 0. So each signal has a rising
curve of its own, and one that says nothing about an app contributes nothing. Each cohort has its
own weights, because what a person's apps say is worth more the more of them there are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, row_numbers, values_at
from recommender.evaluation.holdout import Holdout, ndcg
from recommender.ranking.signals import SIGNALS, Signals
from recommender.ranking.tables import COHORTS, COLD

KNOTS = (0.002, 0.02, 0.2, 2.0)
MIN_USERS = 30  # with fewer held-out people, the prior weights apply as they are
SHRINKAGE = 3.0
FLOOR = 0.05  # of its prior weight, which a signal always keeps

_PRIOR_STRENGTHS = {
    "regression": 0.3,
    "walk": 0.4,
    "factors": 0.2,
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
    cohorts: Array  # by row


@dataclass(frozen=True)
class Blend:
    weights: Array  # COHORTS × the signals, then popularity × KNOTS
    validation: dict[str, dict[str, float]]


def cohorts(data: Matrices) -> Array:
    sizes = np.diff(data.owned.indptr)
    return np.asarray(np.digitize(sizes, [*COHORTS.values()]) - 1, np.int8)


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
        cohorts=cohorts(holdout.seen)[holdout.users],
    )


def fit_blend(samples: Sequence[Sample]) -> Blend:
    """Cohorts with apps start from the weights that suit them all, and a small one keeps those."""
    whole = _joined(samples)
    cohort = whole.cohorts[whole.rows]
    warm = _fit(whole, cohort != COLD, PRIOR)
    weights = np.array(
        [_fit(whole, cohort == at, PRIOR if at == COLD else warm) for at in range(len(COHORTS))]
    )
    scores = sum(contributions(whole.values, cohort, weights), np.zeros(len(cohort)))
    groups = {"warm": whole.cohorts != COLD, "cold": whole.cohorts == COLD}
    return Blend(weights, {name: _measure(whole, group, scores) for name, group in groups.items()})


def contributions(values: Array, cohort: Array, weights: Array) -> Iterator[Array]:
    """What each row of `values` adds to the score of each candidate, by the candidate's cohort."""
    members = [np.flatnonzero(cohort == at) for at in range(len(weights))]
    for signal, row in enumerate(values):
        amounts = np.zeros(len(row), np.float32)
        for at, curves in zip(members, weights, strict=True):
            amounts[at] = curve(row[at], curves[signal])
        yield amounts


def _joined(samples: Sequence[Sample]) -> Sample:
    firsts = np.cumsum([0, *(len(part.wanted) for part in samples[:-1])])
    return Sample(
        rows=np.hstack([part.rows + first for part, first in zip(samples, firsts, strict=True)]),
        values=np.hstack([part.values for part in samples]),
        hits=np.hstack([part.hits for part in samples]),
        wanted=np.hstack([part.wanted for part in samples]),
        cohorts=np.hstack([part.cohorts for part in samples]),
    )


def _measure(whole: Sample, people: Array, scores: Array) -> dict[str, float]:
    if people.sum() < MIN_USERS:
        return {"users": 0}
    at = people[whole.rows]
    rows = (people.cumsum() - 1)[whole.rows[at]]
    return {"users": int(people.sum())} | {
        name: round(ndcg(rows, by[at], whole.hits[at], whole.wanted[people]), 4)
        for name, by in {"ndcg": scores, "popular_ndcg": whole.values[-1]}.items()
    }


def _fit(whole: Sample, chosen: Array, prior: Array) -> Array:
    """The weights for the chosen candidates. A signal that none of them has keeps its prior."""
    found = np.unique(whole.rows[chosen & whole.hits])
    at = np.isin(whole.rows, found)
    values, weights = whole.values[:, at], prior.copy()
    present = values.any(axis=1)
    if len(found) < MIN_USERS or not present.any():
        return prior
    weights[present] = _maximise(
        whole.rows[at], values[present], whole.hits[at], prior[present], FLOOR * PRIOR[present]
    )
    return weights


def _maximise(rows: Array, values: Array, hits: Array, prior: Array, least: Array) -> Array:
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
    bounds = Bounds(least.ravel() * spread)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray((found.x / spread).reshape(prior.shape).round(4))
