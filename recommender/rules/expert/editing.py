"""Keeping people's edits: rules in their spelling, and a habit known again after retraining."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, isclose, isinf

from recommender.rules.conditions import Among, Between
from recommender.rules.expert.logic import Tests, by_attribute, merged, minutes, passes
from recommender.rules.expert.matching import as_fact
from recommender.rules.rule import Rule
from recommender.rules.week import TIME

_DRIFT = 0.25  # how far the one bound of an open range may move, as a share of itself


def respelled(rule: Rule, attribute: str, function: Callable[[str], str]) -> Rule:
    """The rule with each value of one attribute mapped, on both sides."""
    conditions = tuple(
        replace(c, values=tuple(dict.fromkeys(map(function, c.values))))
        if isinstance(c, Among) and c.attribute == attribute
        else c
        for c in rule.conditions
    )
    value = function(rule.value) if rule.attribute == attribute else rule.value
    return replace(rule, conditions=conditions, value=value)


def same_habit(edited: Rule, learned: Rule) -> bool:
    """Whether `learned` is the habit of `edited` again: shifted a little, or more specific.

    It must conclude the same, and be alike on each attribute that `edited` tests. A rule
    without conditions is no habit in particular, so it stands only for itself.
    """
    if (edited.attribute, edited.value) != (learned.attribute, learned.value):
        return False
    old, new = by_attribute(edited.conditions), by_attribute(learned.conditions)
    if not old:
        return not new
    return all(name in new and _alike(tests, new[name]) for name, tests in old.items())


def _alike(old: Tests, new: Tests) -> bool:
    if old == new:
        return True
    if old[0].attribute == TIME:
        return _overlap(*(minutes(tests).bit_count() for tests in (old, new, [*old, *new])))
    match merged(old)[0], merged(new)[0]:
        case was, Among(name, values, negated=False) if values:
            shared = sum(passes(old, as_fact(name, value)) for value in values)
            size = len(was.values) if isinstance(was, Among) and not was.negated else inf
            return _overlap(size, len(values), shared)
        case Among(negated=True) as was, Among(negated=True) as now:
            return 2 * len(set(was.values) & set(now.values)) >= len(was.values)
        case Between() as was, Between() as now:
            return _ranges_alike(was, now)
    return False


def _ranges_alike(old: Between, new: Between) -> bool:
    if isinf(new.high - new.low):
        low = new.low >= old.low or isclose(new.low, old.low, rel_tol=_DRIFT)
        return low and (new.high <= old.high or isclose(new.high, old.high, rel_tol=_DRIFT))
    shared = min(old.high, new.high) - max(old.low, new.low)
    return _overlap(old.high - old.low, new.high - new.low, shared)


def _overlap(old: float, new: float, shared: float) -> bool:
    """Half of the new lies in the old; or a third does, and that is half of the old."""
    return 2 * shared >= new or (3 * shared >= new and 2 * shared >= old)
