"""Facts against conditions. Rules spell values as text, but a fact may be a number."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import isfinite

from recommender.rules.conditions import Among, Facts, Value
from recommender.rules.rule import APP, CONTACT, OUTCOME, Condition

ALWAYS_TEXT = frozenset({"location", CONTACT, APP, OUTCOME})
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) and isfinite(float(text)) else None


def as_fact(attribute: str, text: str) -> Value:
    """A number if it looks like one, unless the attribute is always text."""
    value = None if attribute in ALWAYS_TEXT else number(text)
    return text if value is None else value


@lru_cache(maxsize=1024)
def _numbers(values: tuple[str, ...]) -> frozenset[float | None]:
    return frozenset(map(number, values))


def meets(condition: Condition, value: Value | None) -> bool:
    """As `condition.holds`, but `battery is 5` holds for 5.0."""
    if value is None or isinstance(value, str) or not isinstance(condition, Among):
        return condition.holds(value)
    return (value in _numbers(condition.values)) != condition.negated


def all_met(conditions: Iterable[Condition], facts: Facts) -> bool:
    for condition in conditions:  # noqa: SIM110 (a generator doubles the cost of a decision)
        if not meets(condition, facts.get(condition.attribute)):
            return False
    return True
