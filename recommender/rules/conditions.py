"""Tests on one attribute's value. A value of None is unknown."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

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
        low, high = _bound(self.low, self.low_blur), _bound(self.high, self.high_blur)
        if self.high == inf:
            test = f"{name} > {low}"
        else:
            test = f"{name} <= {high}" if self.low == -inf else f"{low} < {name} <= {high}"
        return test + " or unknown" * self.or_unknown


def _bound(value: float, blur: float) -> str:
    return f"{value:.15g} ± {blur:.15g}" if blur else f"{value:.15g}"
