"""From a ranker and its signals to the flat tables that a server reads."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, relative, top_entries
from recommender.privacy import MIN_PEOPLE
from recommender.ranking.blend import KNOTS
from recommender.ranking.model import Model
from recommender.ranking.ranker import Ranker, Scorer
from recommender.ranking.reasons import Standing
from recommender.ranking.shortlists import priors, shortlists
from recommender.ranking.signals import SIGNALS, Signals
from recommender.ranking.situations import situations
from recommender.ranking.tables import COHORTS, Lists, Names, Tables
from recommender.ranking.trends import trends

SERVED_NEIGHBOURS = 50
POPULAR_QUANTILE = 0.75


def assemble(signals: Signals, ranker: Ranker, listed: Array) -> Model:
    """With candidates for the users in `listed`."""
    data = signals.data
    contexts, pulls = situations(signals)
    tables = _tables(signals, ranker, pulls, listed)
    names = Names(
        users=data.users.to_list(),
        apps=data.apps["id"].to_list(),
        app_names=data.apps["name"].fill_null(data.apps["id"]).to_list(),
        categories=data.categories.to_list(),
        place_names=data.places["name"].fill_null("the " + data.places["kind"]).to_list(),
        contexts=contexts,
    )
    return Model(tables, names, _report(ranker))


def _tables(signals: Signals, ranker: Ranker, pulls: csr_array, listed: Array) -> Tables:
    data = signals.data
    neighbours = relative(relative(signals.walk) + relative(signals.regression.maximum(0)))
    scorer = Scorer(signals, ranker)
    short = shortlists(scorer, neighbours, listed)
    chart = np.argsort(-signals.popularity, kind="stable").astype(np.int32)
    members = data.labels.T.tocsr()
    charts = _lists(members[:, chart])
    return Tables(
        candidates=Lists(np.r_[0, short.sizes.cumsum()], short.apps, short.scores),
        parts=short.parts,
        causes=short.causes,
        sources=short.sources,
        cohorts=scorer.cohorts,
        extremes=short.extremes,
        hidden=_lists(data.hidden),
        owned=_lists(data.owned),
        neighbours=_lists(top_entries(neighbours, SERVED_NEIGHBOURS), weighted=True),
        alike=_lists(signals.alike, weighted=True),
        dismissed=_lists(data.dismissed, weighted=True),
        ignored=_lists(data.ignored, weighted=True),
        trends=_lists(trends(data, signals.places.widened()), weighted=True),
        contexts=_lists(pulls, weighted=True),
        members=_lists(members),
        charts=Lists(charts.starts, chart[charts.apps], charts.weights),
        categories=_lists(data.labels),
        chart=chart,
        popularity=signals.popularity,
        priors=priors(signals, ranker.blend),
        standing=_standing(data),
        yardstick=np.empty((0, 3), np.int32),
    )


def _lists(matrix: csr_array, *, weighted: bool = False) -> Lists:
    matrix = matrix.sorted_indices()
    weights = matrix.data if weighted else np.empty(0, np.float32)
    return Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), weights)


def _standing(data: Matrices) -> Array:
    """What can truthfully be said of each app's popularity."""
    counts = data.user_counts
    downloads = data.downloads.to_numpy()

    def leading(values: Array) -> Array:
        known = values[values > 0]
        return np.asarray(values >= (np.quantile(known, POPULAR_QUANTILE) if len(known) else 1))

    shared = counts >= MIN_PEOPLE
    return np.select(
        [shared & leading(counts), leading(downloads), shared],
        [Standing.POPULAR, Standing.DOWNLOADED, Standing.USED],
        Standing.LISTED,
    ).astype(np.int8)


def _report(ranker: Ranker) -> dict[str, Any]:
    settings = ranker.settings
    curves = {
        cohort: dict(zip((*SIGNALS, "popularity"), rows, strict=True))
        for cohort, rows in zip(COHORTS, ranker.blend.tolist(), strict=True)
    }
    return {
        "tuning": asdict(settings.tuning) | {"segments": settings.segments},
        "network": ranker.network is not None,
        "weights": {"affinity": asdict(settings.weights), "knots": list(KNOTS), **curves},
    }
