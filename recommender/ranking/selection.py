"""The best n apps, reading no more of the catalogue than it takes to be sure of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from recommender.ranking.query import Floats, Ints, Shelf
from recommender.ranking.tables import find

RISK_WEIGHT = 1.5  # log-odds lost by an app of the highest risk


class Scored(NamedTuple):
    apps: Ints
    scores: Floats


NOTHING = Scored(np.empty(0, np.int32), np.empty(0))


def best(head: Scored, n: int, hidden: set[int], shelf: Shelf) -> tuple[Ints, Floats]:
    """The positions in `head` of its best eligible apps, and their scores after risk.

    `head` is in order of app, so a stable sort breaks ties by id.
    """
    apps = head.apps
    losses = np.multiply(shelf.risk.take(apps), RISK_WEIGHT, dtype=np.float64)
    losses -= head.scores
    order = losses.argsort(kind="stable")
    order = order[shelf.allowed.take(apps).take(order)][: n + len(hidden)]
    if not hidden.isdisjoint(apps.take(order[:n]).tolist()):
        order = order[[app not in hidden for app in apps.take(order).tolist()]]
    order = order[:n]
    return order, 0.0 - losses.take(order)


def topped_up(
    head: Scored,
    charts: Sequence[Ints],
    score: Callable[[Ints], Floats],
    n: int,
    hidden: set[int],
    shelf: Shelf,
) -> Scored:
    """The best n of `head` and of the other apps in `charts`, along which `score` never rises.

    Reading stops once the nth best beats the first unread app, even at the least risk there is.
    The result is that of sorting everything, which makes a short list a prefix of a long one.
    """
    depth, least_loss = 2 * n + 44, 0.0
    while True:
        read = np.concatenate([head.apps, *(chart[:depth] for chart in charts)])
        apps = np.sort(read) if len(charts) == 1 and not len(head.apps) else np.unique(read)
        scores: Floats = score(apps).astype(np.float64)
        if len(head.apps):
            scores[find(apps, head.apps)] = head.scores
        order, scores = best(Scored(apps, scores), n, hidden, shelf)
        unread = [chart[depth] for chart in charts if depth < len(chart)]
        if not unread or (
            len(order) == n and scores.item(-1) > float(score(np.array(unread)).max()) - least_loss
        ):
            return Scored(apps.take(order), scores)
        if not least_loss:  # it takes a pass over the shelf, which most requests can do without
            least_loss = RISK_WEIGHT * float(shelf.risk.min(where=shelf.allowed, initial=1))
        depth *= 4
