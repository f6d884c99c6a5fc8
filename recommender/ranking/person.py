"""One person's part of a model's tables."""

import numpy as np

from recommender.ranking.query import Floats, Ints
from recommender.ranking.selection import Scored
from recommender.ranking.tables import SOURCES, STRANGER, Tables, find


class Person:
    """The scores that training left for one person: their candidates, then popularity alone."""

    __slots__ = ("candidates", "floor", "prior", "source", "start", "top", "user")

    def __init__(self, tables: Tables, user: int | None) -> None:
        self.user, lists = user, tables.candidates
        span = slice(0, 0) if user is None else lists.span(user)
        self.start: int = span.start
        self.candidates = Scored(lists.apps[span], lists.weights[span])
        if user is None or span.start == span.stop:
            self.prior: Floats = tables.priors[STRANGER]
            self.source = "popular"
            self.floor = self.top = self.prior.item(tables.chart[0]) if len(self.prior) else 0.0
        else:
            self.prior = tables.priors[tables.cohorts.item(user)]
            self.source = SOURCES[tables.sources.item(user)]
            self.floor, self.top = tables.extremes[user].tolist()

    def top_up_scores(self, apps: Ints) -> Floats:
        """Capped at the shortlist's floor, so that most requests need read no top-up."""
        return np.minimum(self.prior.take(apps), self.floor)

    def look_up(self, apps: Ints) -> tuple[Floats, Ints]:
        """Each app's score before boosts and risk, and its slot among the candidates or -1."""
        bases = self.top_up_scores(apps)
        slots = find(self.candidates.apps, apps)
        if len(self.candidates.apps):
            stored = slots >= 0
            bases[stored] = self.candidates.scores[slots[stored]]
            slots[stored] += self.start
        return bases, slots
