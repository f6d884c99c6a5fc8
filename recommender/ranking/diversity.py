"""Spreading a list out: each app is marked down for its likeness to those above it."""

import numpy as np

from recommender.ranking.query import Boost, Floats, Ints, Ranked
from recommender.ranking.tables import Tables, find

POOL = 100  # the best apps, among which the order may change
WEIGHT = 2.0


def diversified(tables: Tables, ranked: Ranked, n: int, diversity: float) -> Ranked:
    """Greedily, by score − diversity · WEIGHT · log(1 + Σ likeness to the apps already chosen).

    Likeness is the cosine of two apps' categories, or how closely they are used or described
    together if that is more. Apps past the pool follow it in their own order.
    """
    pool = ranked.apps[:POOL]
    shared, crowding = _shared_categories(tables, pool), np.zeros(len(pool))
    left, order = ranked.scores[:POOL].astype(np.float64), []
    losses = np.zeros(len(ranked.apps))
    for _ in range(min(n, len(pool))):
        marks = diversity * WEIGHT * np.log1p(crowding)
        order.append(at := int((left - marks).argmax()))
        left[at], losses[at], likeness = -np.inf, marks[at], shared[at]
        for lists in tables.neighbours, tables.alike:
            span = lists.span(pool[at])
            close = find(lists.apps[span], pool)
            likeness = np.maximum(likeness, np.append(lists.weights[span], 0)[close])
        crowding += likeness
    losses[POOL:] = losses.max(initial=0)
    kept = np.array([*order, *range(POOL, min(n, len(losses)))], int)
    by_app = kept[ranked.apps[kept].argsort()]
    loss = Boost("diversity", ranked.apps[by_app], 0.0 - losses[by_app], by_app)
    return Ranked(
        ranked.apps[kept],
        (ranked.scores - losses)[kept],
        ranked.source,
        ranked.bases[kept],
        ranked.slots[kept],
        (*ranked.boosts, loss),
    )


def _shared_categories(tables: Tables, apps: Ints) -> Floats:
    lists = tables.categories
    starts, sizes = lists.starts[apps], lists.starts[apps + 1] - lists.starts[apps]
    entries = np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
    kinds, columns = np.unique(lists.apps[entries], return_inverse=True)
    members = np.zeros((len(apps), len(kinds)))
    members[np.repeat(np.arange(len(apps)), sizes), columns] = 1
    return np.asarray(members @ members.T / np.sqrt(np.outer(sizes, sizes)).clip(min=1))
