"""Which of the rules that fire for one attribute wins."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from recommender.rules.expert.logic import Scope
from recommender.rules.expert.ordering import reachable
from recommender.rules.expert.results import Entry, Why

type Fired = Mapping[Contender, float]  # each with its confidence through the chain


class Contender:
    """An entry, and what has been worked out about it so far."""

    def __init__(self, entry: Entry, position: int) -> None:
        self.entry, self.rule, self.position = entry, entry.rule, position
        self.reads = frozenset(condition.attribute for condition in entry.rule.conditions)
        self._compared: set[Contender] = set()
        self._overriders: set[Contender] = set()

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.rule.conditions)

    @cached_property
    def _tie(self) -> tuple[int, str, str]:
        return len(self.rule.conditions), str(self.rule), self.entry.id

    def rank(self, confidence: float) -> tuple[object, ...]:
        if self.entry.own:
            return 0, self.position
        return 1, -confidence, -self.rule.support, self._tie

    def overriders(self, others: set[Contender]) -> set[Contender]:
        """Pairs are compared when they first fire together, so a large base costs no more."""
        if new := others - self._compared:
            self._overriders.update([other for other in new if other.overrides(self)])
            self._compared.update(new)
        return self._overriders & others

    def overrides(self, other: Contender) -> bool:
        if self.rule.value == other.rule.value or self.entry.own != other.entry.own:
            return False
        return other.entry.id in self.entry.overrides or self.scope < other.scope


class Contest:
    """The rules that fire, best first."""

    def __init__(self, fired: Fired) -> None:
        self.fired = fired
        everyone = set(fired)
        self._overriders = {one: found for one in fired if (found := one.overriders(everyone))}
        self._dropped = _dropped(self._overriders)
        self.order: Sequence[Contender] = sorted(fired, key=self._rank)

    def _rank(self, one: Contender) -> tuple[object, ...]:
        return not one.entry.own, one in self._dropped, one.rank(self.fired[one])

    def defeat(self, loser: Contender) -> tuple[Entry, Why]:
        """The rule that it lost to, and why."""
        winner = self.order[0]
        if winner.entry.own and not loser.entry.own:
            return winner.entry, "own"
        if loser in self._dropped:
            by = next(one for one in self.order if one in self._overriders[loser]).entry
            return by, "listed" if loser.entry.id in by.overrides else "specific"
        if loser.entry.own:
            return winner.entry, "newer"
        if self.fired[winner] > self.fired[loser]:
            return winner.entry, "confidence"
        return winner.entry, "support" if winner.rule.support > loser.rule.support else "tie"


def beats(one: Contender, confidence: float, other: Contender, others_confidence: float) -> bool:
    """Whether the first wins if only these two fire."""
    if (overrides := one.overrides(other)) != other.overrides(one):
        return overrides
    return one.rank(confidence) < other.rank(others_confidence)


def _dropped(overriders: Mapping[Contender, set[Contender]]) -> set[Contender]:
    """All that are overridden, but for a circle of overriding that nothing outside overrides."""
    unclear = {one for one, above in overriders.items() if above <= overriders.keys()}
    above = {one: reachable([one], overriders) for one in unclear}
    spared = {one for one in unclear if all(one in above.get(other, ()) for other in above[one])}
    return overriders.keys() - spared
