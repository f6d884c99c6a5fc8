"""Habits as rules, followed by the rules that say who is in which circle and relationship."""

from collections.abc import Sequence

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.conditions import Among
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.selection import Habit
from recommender.rules.rule import CIRCLE, CONTACT, DIRECTION, RELATIONSHIP, Rule
from recommender.rules.week import TIME

_ORDER = {
    DIRECTION: -1,
    TIME: 0,
    "location": 1,
    CIRCLE: 3,
    RELATIONSHIP: 3,
    CONTACT: 4,
}  # other keys are 2


def as_rules(cases: Cases, habits: Sequence[Habit], goal: str, total: int) -> tuple[Rule, ...]:
    circles = _circles(cases, habits)
    groups = [(CIRCLE, name, mask) for name, mask in circles.items()]
    if CONTACT in cases.texts and (column := cases.texts.get(RELATIONSHIP)):
        groups += [(RELATIONSHIP, v, column.codes == code) for code, v in enumerate(column.values)]
    definitions = [_definition(cases, *group, total) for group in groups]
    rules = [_rule(cases, habit, circles, goal, total) for habit in habits]
    return (*rules, *filter(None, definitions))


def _circles(cases: Cases, habits: Sequence[Habit]) -> dict[str, Array]:
    """The cases of each circle. Sets that overlap are parted, so that nobody is in two."""
    sets = [i.mask for habit in habits for i in habit.items if i.condition.attribute == CIRCLE]
    if not sets:
        return {}
    contacts = cases.texts[CONTACT].codes
    alike: dict[tuple[bool, ...], list[int]] = {}
    for contact, row in zip(*np.unique(contacts, return_index=True), strict=True):
        if any(signature := tuple(mask[row] for mask in sets)):
            alike.setdefault(signature, []).append(contact)
    return {f"circle {n}": np.isin(contacts, some) for n, some in enumerate(alike.values(), 1)}


def _rule(cases: Cases, habit: Habit, circles: dict[str, Array], goal: str, total: int) -> Rule:
    conditions = [
        Among(CIRCLE, tuple(name for name, mask in circles.items() if item.mask[mask.argmax()]))
        if item.condition.attribute == CIRCLE
        else item.condition
        for item in habit.items
    ]
    conditions.sort(key=lambda c: (_ORDER.get(c.attribute, 2), c.attribute))
    counts = cases.counts[habit.mask]
    hits, size = int(counts[cases.labels[habit.mask] == habit.label].sum()), int(counts.sum())
    activity = cases.activities[habit.label]
    return Rule(
        tuple(conditions), goal, activity, float(habit.confidence), hits / total, hits, size
    )


def _definition(cases: Cases, attribute: str, value: str, mask: Array, total: int) -> Rule | None:
    contacts = cases.texts[CONTACT]
    mask = mask & (contacts.codes >= 0)
    members = tuple(contacts.values[code] for code in np.unique(contacts.codes[mask]))
    size = int(cases.counts[mask].sum())
    rule = Rule((Among(CONTACT, members),), attribute, value, 1, size / total, size, size)
    return rule if members else None
