"""Habits that show only once the calls that a person makes are set aside."""

from dataclasses import replace

import numpy as np

from recommender.rules.conditions import Among
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.honesty import Judge
from recommender.rules.habits.items import Item
from recommender.rules.habits.search import search
from recommender.rules.habits.selection import Habit
from recommender.rules.rule import DIRECTION, INCOMING, OUTGOING

COVERED = 0.5  # of a habit's cases, by those that hold in either direction, at which it is not new
SECOND_LOOK = 3.0  # nats of further evidence, since searching twice doubles what luck finds


def incoming_habits(cases: Cases, known: list[Habit], confidence: float, least: int) -> list[Habit]:
    """Somebody who rejects all of a contact's calls, and rings them back, has no other rule."""
    if OUTGOING not in cases.activities or DIRECTION in cases.texts:
        return []
    rung = cases.labels != cases.activities.index(OUTGOING)
    if cases.counts[rung].sum() < least:
        return []
    item, found = Item(Among(DIRECTION, (INCOMING,)), rung, 0), []
    cases, habits = search(cases.only(rung), confidence, least)
    for habit in habits:
        mask = habit.mask & rung
        alike = [other.mask[mask] for other in known if other.label == habit.label]
        worth = Judge(cases, ()).worth(habit.items, habit.label, mask, cases.weights)
        is_new = not alike or np.any(alike, 0).mean() < COVERED
        if is_new and (worth > SECOND_LOOK or not habit.items):
            found.append(replace(habit, items=(item, *habit.items), mask=mask))
    return found
