"""A person's likeliest activities when no rule fires."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Self

from recommender.rules.conditions import Facts
from recommender.rules.rule import CONTACT, RELATIONSHIP
from recommender.rules.week import DAY, TIME

type Factors = dict[str, float]  # by activity; 1 where there is none

MOST_ACTIVITIES = 100
STRANGER = ""  # stands for any contact who has no factors of their own
TIME_OF_DAY = "time=of day"  # no key of the context holds "="


@dataclass(frozen=True)
class Guesser:
    """share(activity) ∝ base · Π factor, with a factor for each fact that has shown an effect."""

    base: dict[str, float]
    texts: dict[str, dict[str, Factors]] = field(default_factory=dict)
    # An attribute, the upper ends of all its bands but the last, and each band's factors.
    bands: list[tuple[str, list[float], list[Factors]]] = field(default_factory=list)

    def shares(self, facts: Facts) -> list[tuple[str, float]]:
        """Best first. What they leave of 1 is the chance of an activity that is not listed."""
        odds = dict(self.base)
        for factors in self._factors(facts):
            for activity, factor in factors.items():
                odds[activity] *= factor
        total = sum(odds.values()) + max(1 - sum(self.base.values()), 0)
        ranked = sorted(odds.items(), key=itemgetter(1), reverse=True)
        return [(activity, share / total) for activity, share in ranked]

    def _factors(self, facts: Facts) -> list[Factors]:
        found = {}
        for name, table in self.texts.items():
            if isinstance(value := facts.get(name), str) and value in table:
                found[name] = table[value]
        if CONTACT in found:
            found.pop(RELATIONSHIP, None)  # a contact's factors include it
        elif CONTACT in facts and RELATIONSHIP not in found:
            found[CONTACT] = self.texts.get(CONTACT, {}).get(STRANGER, {})
        if isinstance(minute := facts.get(TIME), int | float):
            facts = {**facts, TIME_OF_DAY: minute % DAY}
        banded = [
            factors[bisect_left(ends, value)]
            for name, ends, factors in self.bands
            if isinstance(value := facts.get(name), int | float)
        ]
        return [*found.values(), *banded]

    def to_json(self) -> dict[str, Any]:
        return {"base": self.base, "texts": self.texts, "bands": [*map(list, self.bands)]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["base"], data["texts"], [*map(tuple, data["bands"])])

    @classmethod
    def from_totals(cls, totals: Mapping[str, float]) -> Self:
        """One case is imagined of an activity not yet seen, so no share is ever 1."""
        ranked = sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))[:MOST_ACTIVITIES]
        seen = sum(totals.values())
        total = seen + max(1, seen / 1000)  # more than rounding can take
        return cls({activity: float(f"{n / total:.4g}") for activity, n in ranked if n > 0})
