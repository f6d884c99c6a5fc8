"""The week, cut where the rules that apply change."""

from collections.abc import Iterator
from functools import cache, reduce
from itertools import groupby, pairwise
from operator import or_

from recommender.rules.expert.backward import Search
from recommender.rules.expert.conflicts import beats
from recommender.rules.expert.logic import minutes
from recommender.rules.expert.results import Entry
from recommender.rules.expert.ways import Chain
from recommender.rules.week import DAY, TIME, WEEK, changes


def stretches(search: Search, chain: Chain) -> Iterator[tuple[int, int, tuple[Entry, ...]]]:
    """Each one's start and end, and the rules that would decide there given further facts."""
    open_to = {
        top: reduce(or_, (minutes(plan.tests.get(TIME, ())) for plan in search.plans(top)), 0)
        for top in search.rules.get(search.goal, ())
    }
    wins = cache(beats)

    def state(piece: tuple[int, int]) -> tuple[int, object, tuple[Entry, ...]]:
        minute = 1 << piece[0]
        possible = [top for top, week in open_to.items() if week & minute]
        winner = None
        if contest := chain({**search.facts, TIME: piece[0]}).contest(search.goal):
            winner = contest.order[0], contest.fired[contest.order[0]]
            possible = [
                top
                for top in possible
                if top not in contest.fired and wins(top, top.rule.confidence, *winner)
            ]
        return piece[0] // DAY, winner, tuple(top.entry for top in possible)

    for (_, _, possible), run in groupby(pairwise(_cuts(search)), state):
        pieces = list(run)
        yield pieces[0][0], pieces[-1][1], possible


def _cuts(search: Search) -> list[int]:
    rules = (one for found in search.rules.values() for one in found)
    turns = (turn for week in {one.scope.minutes for one in rules} for turn in changes(week))
    return sorted({*range(0, WEEK + 1, DAY), *turns})
