"""The weights of the signals: a multinomial logit over each person's candidates.

score = Σ_signals Σ_knots w · log(1 + value / knot), with every w ≥ 0. So each signal has a rising
curve of its own, and one that says nothing about an app contributes nothing. Each cohort has its
own weights, because what a person's apps say is worth more the more of them there are.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import Bounds, minimize

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array
from recommender.ranking.lessons import Lessons, softmax
from recommender.ranking.signals import SIGNALS
from recommender.ranking.tables import COHORTS, COLD

KNOTS = (0.002, 0.02, 0.2, 2.0)
MIN_USERS = 30  # with fewer held-out people, the prior weights apply as they are
SHRINKAGE = 3.0
FLOOR = 0.05  # of its prior weight, which a signal always keeps

_PRIOR_STRENGTHS = {
    "regression": 0.3,
    "walk": 0.4,
    "latest": 0.1,
    "factors": 0.2,
    "direct_contacts": 0.4,
    "circle": 0.3,
    "used_there": 0.3,
    "used_nearby": 0.1,
    "visitors": 0.3,
    "area": 0.2,
    "region": 0.2,
    "affinity": 0.4,
    "segment": 0.1,
    "text": 0.2,
    "newcomer": 1.0,  # it stands in for all that use would say
    "popularity": 0.4,
}
PRIOR = np.outer([_PRIOR_STRENGTHS[name] for name in (*SIGNALS, "popularity")], [0, 1, 0.5, 0])


def cohorts(data: Matrices) -> Array:
    sizes = np.diff(data.owned.indptr)
    return np.asarray(np.digitize(sizes, [*COHORTS.values()]) - 1, np.int8)


def curve(values: Array, weights: Array) -> Array:
    """One signal's contribution."""
    total = np.zeros(len(values), np.float32)
    for knot, weight in zip(KNOTS, weights.tolist(), strict=True):
        if weight:
            total += weight * np.log(values / knot + 1)
    return total


def fit_blend(lessons: Lessons) -> Array:
    """COHORTS × the signals, then popularity × KNOTS.

    Cohorts with apps start from the weights that suit them all, and a small one keeps those.
    """
    cohort = lessons.cohorts[lessons.rows]
    warm = _fit(lessons, cohort != COLD, PRIOR)
    return np.array(
        [_fit(lessons, cohort == at, PRIOR if at == COLD else warm) for at in range(len(COHORTS))]
    )


def contributions(values: Array, cohort: Array, weights: Array) -> Iterator[Array]:
    """What each row of `values` adds to the score of each candidate, by the candidate's cohort."""
    members = [np.flatnonzero(cohort == at) for at in range(len(weights))]
    for signal, row in enumerate(values):
        amounts = np.zeros(len(row), np.float32)
        for at, curves in zip(members, weights, strict=True):
            at = at[row[at] > 0]
            amounts[at] = curve(row[at], curves[signal])
        yield amounts


def _fit(whole: Lessons, chosen: Array, prior: Array) -> Array:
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
        np.log(values[signal] / KNOTS[knot] + 1, out=features[at])
    targets = (hits / np.repeat(np.add.reduceat(hits, starts, dtype=int), sizes)).astype(np.float32)
    spread = np.array([feature.std() for feature in features], float) + 0.05

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = scaled / spread
        scores = weights.astype(np.float32) @ features
        chances = softmax(scores, starts, sizes)
        drift = weights - prior.ravel()
        value = -(np.log(chances[hits].clip(min=1e-30), dtype=float) @ targets[hits])
        slope = features @ (chances - targets) + 2 * SHRINKAGE * drift
        return value + SHRINKAGE * drift @ drift, slope / spread

    start = prior.ravel() * spread
    options = {"maxiter": 80, "maxcor": 30, "ftol": 1e-7}
    bounds = Bounds(least.ravel() * spread)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray((found.x / spread).reshape(prior.shape).round(4))
