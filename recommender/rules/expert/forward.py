"""Forward chaining: from facts to all that follows from them."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from recommender.rules.conditions import Facts, Value
from recommender.rules.expert.conflicts import Contender, Contest
from recommender.rules.expert.matching import all_met, as_fact
from recommender.rules.expert.results import Step

type Rules = Mapping[str, Sequence[Contender]]  # by the attribute that they conclude


class Memory:
    """The facts of one question, as they grow."""

    def __init__(self, rules: Rules, given: Facts, stages: Sequence[Sequence[str]]) -> None:
        self._rules = rules
        self._doubts: dict[str, set[Contender]] = {}  # the uncertain rules behind a derived fact
        self.facts = dict(given)
        self.derived: dict[str, Value] = {}
        self.trace = [Step("given", name, given[name]) for name in sorted(given)]
        for stage in stages:
            self._settle(stage)

    def _settle(self, names: Sequence[str]) -> None:
        """A cycle goes in rounds. Each sees only the rounds before it, and settles for good."""
        while contests := {name: found for name in names if (found := self.contest(name))}:
            doubts = {name: self._behind(contest.order[0]) for name, contest in contests.items()}
            self._doubts.update((name, rules) for name, rules in doubts.items() if rules)
            for name, contest in contests.items():
                self.facts[name] = self.derived[name] = as_fact(name, contest.order[0].rule.value)
                self.trace.extend(steps(contest))
            names = [name for name in names if name not in contests]

    def contest(self, attribute: str) -> Contest | None:
        """Between the rules for this attribute that fire now, if any do."""
        fired = {
            one: self.confidence(one)
            for one in self._rules.get(attribute, ())
            if all_met(one.rule.conditions, self.facts)
        }
        return Contest(fired) if fired else None

    def confidence(self, one: Contender) -> float:
        """The product over the rules of its proof, each counted once."""
        if one.reads.isdisjoint(self._doubts):
            return one.rule.confidence
        return prod(sorted(used.rule.confidence for used in self._behind(one)))

    def _behind(self, one: Contender) -> set[Contender]:
        doubts = {one} if one.rule.confidence < 1 else set()
        return doubts.union(*(self._doubts.get(name, ()) for name in one.reads))


def fired(contest: Contest, one: Contender) -> Step:
    return Step("fired", one.rule.attribute, one.rule.value, contest.fired[one], one.entry)


def steps(contest: Contest) -> Iterator[Step]:
    winner, *others = contest.order
    yield fired(contest, winner)
    for one in others:
        said = one.rule.attribute, one.rule.value, contest.fired[one], one.entry
        if one.rule.value == winner.rule.value:
            yield Step("agreed", *said)
        else:
            yield Step("lost", *said, *contest.defeat(one))
