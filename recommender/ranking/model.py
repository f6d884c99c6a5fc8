"""A trained ranker: it filters and adjusts stored lists, and needs only NumPy to do so."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recommender.context import LOCATION
from recommender.ranking.boosts import (
    feedback,
)
from recommender.ranking.diversity import POOL, diversified
from recommender.ranking.lifts import Lifts
from recommender.ranking.person import Person
from recommender.ranking.query import Boost, Explanation, Floats, Ints, Query, Ranked, Shelf
from recommender.ranking.reasons import Explainer
from recommender.ranking.selection import NOTHING, Scored, best, topped_up
from recommender.ranking.similarity import similar_apps
from recommender.ranking.tables import Names, Tables, find

__all__ = ["Explanation", "Model", "Query", "Ranked", "Shelf"]

LATEST = 10  # of the apps that a person took up or dismissed, which a request heeds


class Model:
    def __init__(self, tables: Tables, names: Names, fitted: dict[str, Any]) -> None:
        self._tables = tables
        self._names = names
        self._fitted = fitted
        self._explainer = Explainer(tables, names)
        self._categories = _category_index(names.categories)
        self._lifts = Lifts(tables, names, fitted.get("heeds", {}))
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

    def feedback(self, user_id: str) -> tuple[tuple[int, ...], Mapping[int, int]]:
        """At training: the person's latest dismissals, oldest first, and fruitless impressions."""
        user, dismissed, ignored = (
            self.user_index.get(user_id),
            self._tables.dismissed,
            self._tables.ignored,
        )
        latest: tuple[int, ...] = ()
        if user is None:
            return latest, {}
        if (span := dismissed.span(user)).stop > span.start:
            latest = tuple(
                dismissed.apps[span][dismissed.weights[span].argsort()[-LATEST:]].tolist()
            )
        if (span := ignored.span(user)).stop == span.start:
            return latest, {}
        return latest, dict(
            zip(ignored.apps[span].tolist(), ignored.weights[span].tolist(), strict=True)
        )

    def knows_place(self, place: str) -> bool:
        return self._lifts.knows(LOCATION, place)

    def alike(self, app: int) -> tuple[Ints, Floats]:
        """The apps that are described like this one, and the cosines of their texts."""
        lists = self._tables.alike
        return lists[app], lists.weights[lists.span(app)]

    def yardstick(self) -> list[tuple[str, str, int]]:
        """People, apps that were held out from them, and the places that this model gave those."""
        rows = self._tables.yardstick.tolist()
        return [(self.users[user], self.apps[app], place) for user, app, place in rows]

    def rank(self, query: Query, shelf: Shelf) -> Ranked:
        """The n best eligible apps. Ties go to the lower id."""
        if query.diversity:
            pool = self.rank(replace(query, n=max(query.n, POOL), diversity=0), shelf)
            return diversified(self._tables, pool, query.n, query.diversity)
        user = None if query.user is None else self.user_index.get(query.user)
        person = Person(self._tables, user)
        hidden = {*query.hidden.tolist(), *query.recent, *query.like}
        lifts: tuple[Boost, ...] = ()
        if query.recent or query.context or query.like or query.trending or query.habit:
            lifts = self._lifts.of(query, person)
        boosts = lifts
        if query.dismissed or query.ignored:
            boosts += (*feedback(self._tables, query.dismissed, query.ignored),)
        if not lifts and query.category is None and 0 < query.n <= len(person.candidates.apps):
            apps, bases = head = person.candidates
            at, scores = best(_boosted(head, boosts), query.n, hidden, shelf)
            if len(at) == query.n and scores.item(-1) > person.floor:
                slots = at + person.start
                return Ranked(apps.take(at), scores, person.source, bases.take(at), slots, boosts)
        apps, scores = self._search(query, person, boosts, hidden, shelf)
        source = self._lifts.source(query, person, lifts, apps)
        return Ranked(apps, scores, source, *person.look_up(apps), boosts)

    def similar(self, app: int, n: int, shelf: Shelf) -> Ranked:
        """The app's neighbours, then others of its categories, then the most popular."""
        return similar_apps(self._tables, app, n, shelf)

    def explain(self, ranked: Ranked, positions: Sequence[int], shelf: Shelf) -> list[Explanation]:
        return self._explainer.explain(ranked, positions, shelf)

    def _search(
        self,
        query: Query,
        person: Person,
        boosts: tuple[Boost, ...],
        hidden: set[int],
        shelf: Shelf,
    ) -> Scored:
        if query.n <= 0:
            return NOTHING
        head, chart = person.candidates, self._tables.chart
        if boosts:
            apps = np.unique(np.concatenate([head.apps, *(boost.apps for boost in boosts)]))
            head = _boosted(Scored(apps, person.look_up(apps)[0]), boosts)
        if query.category is not None:
            category = self._categories.get(_folded(query.category))
            if category is None:
                return NOTHING
            inside = find(self._tables.members[category], head.apps) >= 0
            head = Scored(head.apps[inside], head.scores[inside])
            chart = self._tables.charts[category]
        return topped_up(head, [chart], person.top_up_scores, query.n, hidden, shelf)


def _boosted(head: Scored, boosts: Sequence[Boost]) -> Scored:
    if not boosts:
        return head
    scores = head.scores.astype(np.float64)
    for boost in boosts:
        at = find(head.apps, boost.apps)
        scores[at[at >= 0]] += boost.amounts[at >= 0]
    return Scored(head.apps, scores)


def _category_index(categories: Sequence[str]) -> dict[str, int]:
    """A child also answers to its own name, if no other category does."""
    whole = {_folded(name): at for at, name in enumerate(categories)}
    lasts = Counter(name.rpartition(">")[2] for name in whole)
    return {
        last: at for name, at in whole.items() if lasts[last := name.rpartition(">")[2]] == 1
    } | whole


def _folded(category: str) -> str:
    return ">".join(part.strip() for part in category.casefold().split(">"))
