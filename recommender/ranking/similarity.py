"""Apps like a given one."""

import numpy as np

from recommender.ranking.boosts import strongest_pull
from recommender.ranking.query import Boost, Floats, Ints, Ranked, Shelf
from recommender.ranking.selection import NOTHING, RISK_WEIGHT, Scored, topped_up
from recommender.ranking.tables import STRANGER, Tables, find

# Popularity counts for at most 1 here, so neither it nor risk carries an app across a tier.
_TIER = 1.5 + RISK_WEIGHT


def similar_apps(tables: Tables, app: int, n: int, shelf: Shelf) -> Ranked:
    """Three tiers: used with the app or described like it, in its categories, and the rest."""
    prior = tables.priors[STRANGER]
    scale = 1 / max(prior.item(tables.chart[0]), 1)
    used = strongest_pull(tables.neighbours, [app])
    described = strongest_pull(tables.alike, [app]).without(used.apps)
    close = [
        Boost(name, pull.apps, _TIER * (2 + 2 * pull.strengths.astype(np.float64)), pull.causes)
        for name, pull in (("similar_apps", used), ("text", described))
    ]
    order = np.argsort(np.r_[used.apps, described.apps])
    neighbours = np.r_[used.apps, described.apps][order]
    closeness = np.concatenate([boost.amounts for boost in close])[order]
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

    boosts = (
        *close,
        Boost("categories", related, np.full(len(related), _TIER), np.full(len(related), app)),
    )
    source = "similar" if len(neighbours) else "category" if len(related) else "popular"
    return Ranked(*found, source, popularity(found.apps), np.full(len(found.apps), -1), boosts)
