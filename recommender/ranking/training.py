"""Learn a model from evidence: tune and weigh on held-out apps, then list from all of them."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from recommender.affinity.categories import Weights, fit_weights
from recommender.affinity.matrices import Matrices, to_matrices
from recommender.affinity.pools import MIN_PEOPLE
from recommender.affinity.products import Array, relative, top_entries
from recommender.evaluation.holdout import cold_holdouts, warm_holdouts
from recommender.evidence import Evidence
from recommender.ranking.blend import KNOTS, MIN_USERS, Blend, cohorts, fit_blend, sample
from recommender.ranking.model import Model
from recommender.ranking.reasons import Standing
from recommender.ranking.shortlists import priors, shortlists
from recommender.ranking.signals import SIGNALS, Signals
from recommender.ranking.situations import situations
from recommender.ranking.tables import COHORTS, Lists, Names, Tables
from recommender.ranking.tuning import Tuning, tune

SERVED_NEIGHBOURS = 50
POPULAR_QUANTILE = 0.75


def fit(evidence: Evidence, progress: Callable[[str], None] = lambda _: None) -> Model:
    # With more threads, BLAS adds up in an order that depends on their number.
    with threadpool_limits(1):
        data = to_matrices(evidence)
        tuning, weights, blend = _validate(data, progress)
        progress("Learning from all the data")
        signals = Signals(data, tuning, weights)
        contexts, pulls = situations(signals, evidence.contexts)
        progress("Listing each person's candidates")
        tables = _tables(signals, blend, pulls)
    names = Names(
        users=data.users.to_list(),
        apps=data.apps["id"].to_list(),
        app_names=data.apps["name"].fill_null(data.apps["id"]).to_list(),
        categories=data.categories.to_list(),
        place_names=data.places["name"].fill_null("the " + data.places["kind"]).to_list(),
        contexts=contexts,
    )
    return Model(tables, names, _report(tuning, weights, blend))


def _validate(data: Matrices, progress: Callable[[str], None]) -> tuple[Tuning, Weights, Blend]:
    progress("Tuning on held-out apps")
    warm = warm_holdouts(data)
    weights = fit_weights(warm[0])
    tuning = tune(warm) if len(warm[0].users) >= MIN_USERS else Tuning()
    progress("Weighing the signals")
    samples = [
        *(sample(Signals(part.seen, tuning, weights), part) for part in warm),
        *(sample(Signals(part.seen, None, weights), part) for part in cold_holdouts(data)),
    ]
    return tuning, weights, fit_blend(samples)


def _tables(signals: Signals, blend: Blend, pulls: csr_array) -> Tables:
    data = signals.data
    neighbours = relative(relative(signals.walk) + relative(signals.regression.maximum(0)))
    short = shortlists(signals, blend, neighbours)
    chart = np.argsort(-signals.popularity, kind="stable").astype(np.int32)
    members = data.labels.T.tocsr()
    charts = _lists(members[:, chart])
    return Tables(
        candidates=Lists(np.r_[0, short.sizes.cumsum()], short.apps, short.scores),
        parts=short.parts,
        causes=short.causes,
        sources=short.sources,
        cohorts=cohorts(data),
        extremes=short.extremes,
        hidden=_lists(data.hidden),
        owned=_lists(data.owned),
        neighbours=_lists(top_entries(neighbours, SERVED_NEIGHBOURS), weighted=True),
        contexts=_lists(pulls, weighted=True),
        members=_lists(members),
        charts=Lists(charts.starts, chart[charts.apps], charts.weights),
        categories=_lists(data.labels),
        chart=chart,
        popularity=signals.popularity,
        priors=priors(signals, blend),
        standing=_standing(data),
    )


def _lists(matrix: csr_array, *, weighted: bool = False) -> Lists:
    matrix = matrix.sorted_indices()
    weights = matrix.data if weighted else np.empty(0, np.float32)
    return Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), weights)


def _standing(data: Matrices) -> Array:
    """What can truthfully be said of each app's popularity."""
    counts = data.user_counts
    downloads = data.apps["popularity"].fill_nan(0).fill_null(0).to_numpy()

    def leading(values: Array) -> Array:
        known = values[values > 0]
        return np.asarray(values >= (np.quantile(known, POPULAR_QUANTILE) if len(known) else 1))

    shared = counts >= MIN_PEOPLE
    return np.select(
        [shared & leading(counts), leading(downloads), shared],
        [Standing.POPULAR, Standing.DOWNLOADED, Standing.USED],
        Standing.LISTED,
    ).astype(np.int8)


def _report(tuning: Tuning, weights: Weights, blend: Blend) -> dict[str, Any]:
    curves = {
        cohort: dict(zip((*SIGNALS, "popularity"), rows, strict=True))
        for cohort, rows in zip(COHORTS, blend.weights.tolist(), strict=True)
    }
    return {
        "tuning": asdict(tuning),
        "weights": {"affinity": asdict(weights), "knots": list(KNOTS), **curves},
        "validation": blend.validation,
    }
