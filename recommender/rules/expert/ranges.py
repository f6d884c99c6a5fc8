"""`<` and `>=`, for a condition that has only `<=` and `>`: x < 5 is x <= the float before 5."""

from math import inf, isfinite, nextafter

from recommender.rules.conditions import Between, quoted


def before(number: float) -> float:
    return nextafter(number, -inf)


def _typed(bound: float) -> str | None:
    """The short number that this bound is just before, if any."""
    after = nextafter(bound, inf) + 0.0
    return f"{after:.15g}" if isfinite(bound) and float(f"{after:.15g}") == after else None


class _Nudged(Between):
    __slots__ = ()

    def __str__(self) -> str:
        name, low, high = quoted(self.attribute), _typed(self.low), _typed(self.high)
        upper = f"{name} < {high}" if high else f"{name} <= {self.high:.15g}"
        if self.high == inf:
            test = f"{name} >= {low}"
        elif self.low == -inf:
            test = upper
        else:
            test = f"{low} <= {upper}" if low else f"{self.low:.15g} < {upper}"
        return test + " or unknown" * self.or_unknown


def between(attribute: str, low: float, high: float, or_unknown: bool = False) -> Between:
    """low < value <= high, which spells itself as it was typed."""
    kind = _Nudged if _typed(low) or _typed(high) else Between
    return kind(attribute, low, high, or_unknown)
