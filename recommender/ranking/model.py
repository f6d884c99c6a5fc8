"""A trained ranker: it filters and adjusts stored lists, and needs only NumPy to do so."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recommender.context import normal_value
from recommender.ranking.boosts import strongest_pull
from recommender.ranking.query import Boost, Explanation, Floats, Ints, Query, Ranked, Shelf
from recommender.ranking.reasons import Explainer
from recommender.ranking.selection import NOTHING, Scored, best, topped_up
from recommender.ranking.similarity import similar_apps
from recommender.ranking.tables import SOURCES, STRANGER, Names, Tables, find

__all__ = ["Explanation", "Model", "Query", "Ranked", "Shelf"]


class _Person:
    """The scores that training left for one person: their candidates, then popularity alone."""

    __slots__ = ("candidates", "floor", "prior", "source", "start", "top")

    def __init__(self, tables: Tables, user: int | None) -> None:
        lists = tables.candidates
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
        """Capped at the last candidate's score, so that most requests need read no top-up."""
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


class Model:
    def __init__(self, tables: Tables, names: Names, fitted: dict[str, Any]) -> None:
        self._tables = tables
        self._names = names
        self._fitted = fitted
        self._explainer = Explainer(tables, names)
        self._categories = {name.casefold(): at for at, name in enumerate(names.categories)}
        self._contexts = {(key, value): at for at, (key, value) in enumerate(names.contexts)}
        self.users = names.users
        self.apps = names.apps
        self.user_index = {user: at for at, user in enumerate(names.users)}
        self.app_index = {app: at for at, app in enumerate(names.apps)}
        self.popularity = tables.popularity

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self._tables.arrays()

    def meta(self) -> dict[str, Any]:
        return {f.name: getattr(self._names, f.name) for f in fields(Names)} | self._fitted

    @classmethod
    def load(cls, arrays: dict[str, NDArray[Any]], meta: dict[str, Any]) -> Self:
        fitted = dict(meta)
        names = Names(*(fitted.pop(f.name) for f in fields(Names)))
        return cls(Tables.load(arrays), names, fitted)

    def hidden(self, user_id: str) -> Ints:
        """What the person had or had dismissed at training."""
        user = self.user_index.get(user_id)
        return NOTHING.apps if user is None else self._tables.hidden[user]

    def rank(self, query: Query, shelf: Shelf) -> Ranked:
        """The n best eligible apps. Ties go to the lower id."""
        user = None if query.user is None else self.user_index.get(query.user)
        person = _Person(self._tables, user)
        hidden = {*query.hidden.tolist(), *query.recent}
        boosts = self._boosts(query, user, person) if query.recent or query.context else ()
        if not boosts and query.category is None and 0 < query.n <= len(person.candidates.apps):
            apps, bases = person.candidates
            at, scores = best(person.candidates, query.n, hidden, shelf)
            if len(at) == query.n and scores.item(-1) > person.floor:
                slots = at + person.start
                return Ranked(apps.take(at), scores, person.source, bases.take(at), slots, ())
        apps, scores = self._search(query, person, boosts, hidden, shelf)
        return Ranked(apps, scores, self._source(person, boosts), *person.look_up(apps), boosts)

    def similar(self, app: int, n: int, shelf: Shelf) -> Ranked:
        """The app's neighbours, then others of its categories, then the most popular."""
        return similar_apps(self._tables, app, n, shelf)

    def explain(self, ranked: Ranked, positions: Sequence[int], shelf: Shelf) -> list[Explanation]:
        return self._explainer.explain(ranked, positions, shelf)

    def _boosts(self, query: Query, user: int | None, person: _Person) -> tuple[Boost, ...]:
        tables = self._tables
        pulls = {}
        if query.recent:
            pulls["recent"] = strongest_pull(tables.neighbours, query.recent)
        keys = [(key, normal_value(key, value)) for key, value in query.context.items()]
        if rows := [self._contexts[key] for key in keys if key in self._contexts]:
            pull = strongest_pull(tables.contexts, rows)
            # The person may be one of the three who put an app of their own on a list.
            pulls["context"] = pull if user is None else pull.without(tables.owned[user])
        return tuple(
            pull.boost(name, person.look_up(pull.apps)[0], person.top)
            for name, pull in pulls.items()
            if len(pull.apps)
        )

    def _search(
        self,
        query: Query,
        person: _Person,
        boosts: tuple[Boost, ...],
        hidden: set[int],
        shelf: Shelf,
    ) -> Scored:
        if query.n <= 0:
            return NOTHING
        head, chart = person.candidates, self._tables.chart
        if boosts:
            apps = np.unique(np.concatenate([head.apps, *(boost.apps for boost in boosts)]))
            head = Scored(apps, person.look_up(apps)[0].astype(np.float64))
            for boost in boosts:
                head.scores[apps.searchsorted(boost.apps)] += boost.amounts
        if query.category is not None:
            category = self._categories.get(query.category.casefold())
            if category is None:
                return NOTHING
            inside = find(self._tables.members[category], head.apps) >= 0
            head = Scored(head.apps[inside], head.scores[inside])
            chart = self._tables.charts[category]
        return topped_up(head, [chart], person.top_up_scores, query.n, hidden, shelf)

    def _source(self, person: _Person, boosts: tuple[Boost, ...]) -> str:
        if not boosts:
            return person.source
        if boosts[0].name == "recent":
            return "personal"
        if person.source != "popular":
            return person.source
        return "places" if boosts[0].causes.min() < len(self._names.place_names) else "popular"
