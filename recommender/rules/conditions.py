"""Tests on one attribute's value. A value of None is unknown."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import floor, inf, isfinite

type Value = str | float
type Facts = Mapping[str, Value]

_BARE = re.compile(r"#?\w[\w./:+-]*")
_KEYWORDS = {"if", "and", "then", "is", "not", "or", "one", "of", "unknown", "always"}


def quoted(word: str) -> str:
    """A name or value as a rule spells it."""
    plain = _BARE.fullmatch(word) and word.casefold() not in _KEYWORDS
    return word if plain else json.dumps(word, ensure_ascii=False)


@dataclass(frozen=True, slots=True)
class Among:
    """The value is one of these or, if `negated`, any other."""

    attribute: str
    values: tuple[str, ...]
    negated: bool = False
    or_unknown: bool = False

    def holds(self, value: Value | None) -> bool:
        return self.or_unknown if value is None else (value in self.values) != self.negated

    def __str__(self) -> str:
        name, values = quoted(self.attribute), ", ".join(map(quoted, self.values))
        if not self.values:
            return f"{name} is {'not ' * self.negated}unknown"
        values = f"one of ({values})" if len(self.values) > 1 else values
        return f"{name} is {'not ' * self.negated}{values}{' or unknown' * self.or_unknown}"


@dataclass(frozen=True, slots=True)
class Between:
    """low < value <= high.

    In fuzzy logic a bound is a slope from bound − blur to bound + blur, which makes a trapezoid.
    """

    attribute: str
    low: float = -inf
    high: float = inf
    or_unknown: bool = False
    low_blur: float = 0
    high_blur: float = 0

    def holds(self, value: Value | None) -> bool:
        if value is None:
            return self.or_unknown
        return not isinstance(value, str) and self.low < value <= self.high

    def __str__(self) -> str:
        name = quoted(self.attribute)
        low, high = self.bound(self.low, self.low_blur), self.bound(self.high, self.high_blur)
        if self.high == inf:
            test = f"{name} > {low}"
        else:
            test = f"{name} <= {high}" if self.low == -inf else f"{low} < {name} <= {high}"
        return test + " or unknown" * self.or_unknown

    def bound(self, value: float, blur: float) -> str:
        text = f"{value + 0.0:.15g}"  # adding 0 turns −0 into 0
        return f"{text} ± {blur:.15g}" if blur else text


@dataclass(frozen=True, slots=True)
class Dates(Between):
    """The bounds are days since 1970."""

    def bound(self, value: float, blur: float) -> str:
        return _moment(value * 86_400)[:10] + f" ± {blur:g} days" * bool(blur)


@dataclass(frozen=True, slots=True)
class Times(Between):
    """The bounds are seconds since 1970."""

    def bound(self, value: float, blur: float) -> str:
        return _moment(value) + f" ± {blur:.15g} s" * bool(blur)


RANGES: dict[str, type[Between]] = {"number": Between, "date": Dates, "time": Times}


def _moment(seconds: float) -> str:
    if not isfinite(seconds):
        return ""
    epoch, second = datetime(1970, 1, 1), timedelta(seconds=1)
    first, last = ((end - epoch) // second for end in (datetime.min, datetime.max))
    return (epoch + min(max(floor(seconds), first), last) * second).isoformat()
