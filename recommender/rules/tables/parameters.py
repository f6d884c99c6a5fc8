"""What each parameter may be, and what to tell someone who gives another value."""

from collections.abc import Callable, Container, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, Literal, get_args

from recommender.rules.errors import ParameterError
from recommender.rules.tables.ruleset import Logic

MOST_CONDITIONS = 100

type Pruning = Literal["none", "pre", "post", "both"]
type _Limit = tuple[Callable[[Any], bool], str]


def _one_of(*choices: str) -> _Limit:
    return lambda v: isinstance(v, str) and v in choices, f"one of {', '.join(choices)}"


def _whole(least: int, most: float = inf) -> _Limit:
    span = f"of at least {least}" if most == inf else f"from {least} to {most}"
    return lambda v: _is(v, Integral) and least <= v <= most, f"a whole number {span}"


def _share(example: str) -> _Limit:
    return lambda v: _is(v, Real) and 0 < v <= 1, f"above 0 and at most 1, such as {example}"


def _is(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


_LIMITS: dict[str, _Limit] = {
    "logic": _one_of(*get_args(Logic.__value__)),
    "pruning": _one_of(*get_args(Pruning.__value__)),
    "grouped": (lambda v: v in (True, False), "True or False"),
    "penalty": (lambda v: _is(v, Real) and 0 <= v < inf, "0 or more; 1 gives fewer rules than 0.5"),
    "significance": _share("0.05"),
    "support": _share("0.01 for 1% of the rows"),
    "confidence": _share("0.8 for 80%"),
    "min_cases": _whole(1),
    "max_conditions": _whole(1, MOST_CONDITIONS),
    "max_rules": _whole(1),
    "n_estimators": _whole(1, 1000),
    "estimators": (
        lambda v: isinstance(v, list | tuple) and len(v) > 0,
        "a list such as [C45(), Prism()]",
    ),
    "folds": _whole(2),
    "random_state": _whole(0),
}


def check(parameters: Mapping[str, object], optional: Container[str] = ()) -> None:
    """Those that are `optional` may be None."""
    for name, value in parameters.items():
        if value is None and name in optional:
            continue
        if name in _LIMITS and not _LIMITS[name][0](value):
            raise ParameterError(name, f"{name} is {value!r}, but must be {_LIMITS[name][1]}.")
