"""Apps like a given one."""

import numpy as np

from recommender.ranking.query import Boost, Floats, Ints, Ranked, Shelf
from recommender.ranking.selection import NOTHING, RISK_WEIGHT, Scored, topped_up
from recommender.ranking.tables import STRANGER, Tables, find

# Popularity counts for at most 1 here, so neither it nor risk carries an app across a tier.
_TIER = 1.5 + RISK_WEIGHT


def similar_apps(tables: Tables, app: int, n: int, shelf: Shelf) -> Ranked:
    """Three tiers: the app's neighbours, the rest of its categories, and everything else."""
    prior = tables.priors[STRANGER]
    scale = 1 / max(prior.item(tables.chart[0]), 1)
    span = tables.neighbours.span(app)
    neighbours = tables.neighbours.apps[span]
    closeness = _TIER * (2 + 2 * tables.neighbours.weights[span].astype(np.float64))
    categories = tables.categories[app].tolist()

    def popularity(apps: Ints) -> Floats:
        return np.asarray(prior.take(apps), np.float64) * scale

    found = NOTHING
    if n > 0:
        head = Scored(neighbours, popularity(neighbours) + closeness)
        charts = [tables.charts[category] for category in categories]
        found = topped_up(head, charts, lambda apps: popularity(apps) + _TIER, n, {app}, shelf)
    related = np.sort(found.apps[find(neighbours, found.apps) < 0])
    if missing := max(n - len(found.apps), 0):
        taken = {app, *found.apps.tolist()}
        rest = topped_up(NOTHING, [tables.chart], popularity, missing, taken, shelf)
        found = Scored(np.append(found.apps, rest.apps), np.append(found.scores, rest.scores))

    shared = np.zeros(len(related), np.int32)
    for category in categories:
        shared[find(tables.members[category], related) >= 0] = category
    boosts = (
        Boost("similar_apps", neighbours, closeness, np.full(len(neighbours), app)),
        Boost("categories", related, np.full(len(related), _TIER), shared),
    )
    source = "similar" if len(neighbours) else "category" if len(related) else "popular"
    return Ranked(*found, source, popularity(found.apps), np.full(len(found.apps), -1), boosts)
