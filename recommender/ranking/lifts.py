"""What a request raises in a list: recent or named apps, its context, a habit, and trends."""

from collections.abc import Mapping

import numpy as np

from recommender.context import LOCATION, normal_value
from recommender.ranking.boosts import OVERSHOOT, Pull, related, strongest_of, strongest_pull
from recommender.ranking.person import Person
from recommender.ranking.query import Boost, Habit, Ints, Query
from recommender.ranking.tables import Names, Tables, find

# Recent apps pull by their share of the person's apps. On held-out apps, more did harm.
LEAST_SAY = 0.3
HABIT_SAY = 0.3


class Lifts:
    def __init__(self, tables: Tables, names: Names, heeds: Mapping[str, float]) -> None:
        self._tables, self._places = tables, len(names.place_names)
        self._contexts = {(key, value): at for at, (key, value) in enumerate(names.contexts)}
        self._heeds = [
            heeds.get("place" if k == LOCATION else "other", 1) for k, _ in names.contexts
        ]

    def knows(self, key: str, value: str) -> bool:
        return (key, value) in self._contexts

    def of(self, query: Query, person: Person) -> tuple[Boost, ...]:
        tables, user = self._tables, person.user
        pulls = related(tables, query.like or query.recent)
        if query.recent and pulls:
            pull, had = strongest_of(pulls.values()), 0 if user is None else len(tables.owned[user])
            say = max(len(query.recent) / (len(query.recent) + had), LEAST_SAY)
            pulls = {"recent": pull._replace(strengths=say * pull.strengths)}
        keys = [(key, normal_value(key, value)) for key, value in query.context.items()]
        if rows := [self._contexts[key] for key in keys if key in self._contexts]:
            pull = strongest_pull(tables.contexts, rows, self._heeds)
            # The person may be one of the three who put an app of their own on a list.
            pulls["context"] = pull if user is None else pull.without(tables.owned[user])
        lifts = []
        if query.trending:
            apps, strengths, causes = self._trend(query.context.get(LOCATION))
            pulls = {name: pull.without(apps) for name, pull in pulls.items()}
            # Above all else, and in order of their trend alone.
            amounts = person.top - person.look_up(apps)[0] + 2 * OVERSHOOT + strengths
            lifts.append(Boost("trend", apps, amounts.astype(np.float64), causes))
        lifts += [p.boost(name, person.look_up(p.apps)[0], person.top) for name, p in pulls.items()]
        if query.habit:
            pull = self._habit(query.habit)
            lift = pull.boost("habit", person.look_up(pull.apps)[0], person.top)
            lifts.append(lift._replace(when=query.habit.when))
        return tuple(lift for lift in lifts if len(lift.apps))

    def _habit(self, habit: Habit) -> Pull:
        """The app itself, which they may lack if they wrote the rule, and what goes with it."""
        app, pulls = np.array([habit.app], np.int32), related(self._tables, [habit.app]).values()
        others = (pull._replace(strengths=HABIT_SAY * pull.strengths) for pull in pulls)
        pull = strongest_of([Pull(app, np.ones(1), app), *others])
        return pull._replace(strengths=habit.confidence * pull.strengths)

    def _trend(self, place: str | None) -> Pull:
        """Everybody's, where no place is named."""
        row = self._contexts.get((LOCATION, place or ""), self._places)
        return strongest_pull(self._tables.trends, [row])

    def source(self, query: Query, person: Person, lifts: tuple[Boost, ...], apps: Ints) -> str:
        for lift in lifts:
            if lift.name == "trend":
                if (find(lift.apps, apps) >= 0).any():
                    return "trending"
            elif lift.name != "context":
                return "similar" if query.like else "personal"
        at_a_place = any(
            lift.name == "context" and lift.causes.min() < self._places for lift in lifts
        )
        return "places" if at_a_place and person.source == "popular" else person.source
