"""Conditions as plain lists and dicts. People's graphs hold this format, so it only ever grows."""

from collections.abc import Iterable
from math import inf, isfinite
from typing import Any

from recommender.rules.conditions import Among, Between
from recommender.rules.errors import RuleError
from recommender.rules.expert.ranges import between
from recommender.rules.rule import Condition
from recommender.rules.week import DAY, DAYS, TIME, During

_FIELDS = {
    "among": {"attribute", "values", "negated", "or_unknown"},
    "between": {"attribute", "above", "at_most", "or_unknown"},
    "during": {"days", "start", "end"},
}


def conditions_to_json(conditions: Iterable[Condition]) -> list[dict[str, Any]]:
    return [_written(condition) for condition in conditions]


def conditions_from_json(data: object) -> tuple[Condition, ...]:
    if not isinstance(data, list):
        raise RuleError("Conditions must be a list.")
    conditions = []
    for position, item in enumerate(data, 1):
        try:
            conditions.append(_read(item))
        except RuleError as error:
            raise RuleError(f"Condition {position}: {error}.") from None
    return tuple(conditions)


def _written(condition: Condition) -> dict[str, Any]:
    if isinstance(condition, During):
        hours = {"start": condition.start, "end": condition.end}
        return {"kind": "during", "days": list(condition.days), **hours}
    shared = {"attribute": condition.attribute, "or_unknown": condition.or_unknown}
    if isinstance(condition, Among):
        values = list(condition.values)
        return {"kind": "among", **shared, "values": values, "negated": condition.negated}
    low, high = (bound if isfinite(bound) else None for bound in (condition.low, condition.high))
    return {"kind": "between", **shared, "above": low, "at_most": high}


def _read(item: Any) -> Condition:
    kind = str(item.get("kind")) if isinstance(item, dict) else ""
    _require(kind in _FIELDS, f"kind must be one of {', '.join(_FIELDS)}")
    fields = _FIELDS[kind]
    _require(item.keys() == {"kind", *fields}, f"its fields must be {', '.join(sorted(fields))}")
    if kind == "during":
        return _during(item["days"], item["start"], item["end"])
    name, or_unknown = item["attribute"], item["or_unknown"]
    _require(isinstance(name, str) and name not in ("", TIME), "attribute must be a name, not time")
    _require(isinstance(or_unknown, bool), "or_unknown must be true or false")
    if kind == "among":
        _require(_list_of(str, item["values"]), "values must be a list of texts")
        _require(isinstance(item["negated"], bool), "negated must be true or false")
        return Among(name, tuple(item["values"]), item["negated"], or_unknown)
    return _between(name, item["above"], item["at_most"], or_unknown)


def _between(name: str, low: Any, high: Any, or_unknown: bool) -> Between:
    bounds = [bound for bound in (low, high) if bound is not None]
    numbers = all(type(bound) in (int, float) and -inf < bound < inf for bound in bounds)
    _require(numbers, "above and at_most must be numbers or null")
    low, high = -inf if low is None else low, inf if high is None else high
    _require(low < high or or_unknown, "above must be less than at_most")
    return between(name, low, high, or_unknown)


def _during(days: Any, start: Any, end: Any) -> During:
    known = _list_of(int, days) and days and set(days) <= set(range(len(DAYS)))
    _require(known, "days must be a list of numbers from 0 (Monday) to 6")
    minutes = _list_of(int, [start, end]) and 0 <= start < DAY and start < end <= start + DAY
    _require(minutes, "start must be a minute of the day, and end at most a day later")
    return During(tuple(sorted(set(days))), start, end)


def _list_of(kind: type, items: object) -> bool:
    return isinstance(items, list) and all(type(item) is kind for item in items)


def _require(held: object, otherwise: str) -> None:
    if not held:
        raise RuleError(otherwise)
