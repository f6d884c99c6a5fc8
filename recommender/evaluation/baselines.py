"""What a team might serve instead: one model each, tuned as Vouch's are, with no safety gate."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, binary, identity, shares, top_entries, top_product
from recommender.evaluation.holdout import TOP
from recommender.ranking.signals import Signals

_DEPTH = 1000
_CELLS = 10_000_000  # of people × apps, scored at a time


def baselines(signals: Signals, users: Array) -> Iterator[tuple[str, csr_array]]:
    """Each method's lists, as users × apps. One that knows nothing of a person gives no list."""
    data = signals.data
    had = data.owned[users] + data.hidden[users]
    friends = top_product(shares(binary(data.calls[users])), signals.used, _DEPTH)
    local = top_product(shares(signals.places.people), signals.used, _DEPTH)
    nearby = friends + top_product(signals.places.haunts[users], local, _DEPTH)
    yield "popular", popular(data, users)
    yield "popular nearby", _best(nearby, had)
    yield "RP3β", top_product(signals.tastes[users], signals.walk, TOP, excluded=had)
    yield "EASE", top_product(signals.tastes[users], signals.regression, TOP, excluded=had)
    people, apps = signals.factors.people[users], signals.factors.apps * data.offered[:, None]
    blocks = np.array_split(np.arange(len(users)), len(users) * len(apps) // _CELLS + 1)
    factored = [_best(csr_array((people[at] @ apps.T).clip(min=0)), had[at]) for at in blocks]
    yield "ALS", vstack(factored, format="csr")


def popular(data: Matrices, users: Array) -> csr_array:
    everyone = csr_array(np.ones((len(users), 1), np.float32))
    chart = top_entries(csr_array((data.user_counts * data.offered)[None]), _DEPTH)
    return top_product(everyone, chart, TOP, excluded=data.owned[users] + data.hidden[users])


def _best(scores: csr_array, had: csr_array) -> csr_array:
    return top_product(identity(scores.shape[0]), scores, TOP, excluded=had)
