"""Backward chaining: from a rule to the facts that would make it fire."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import prod

from recommender.rules.conditions import Facts
from recommender.rules.expert.conflicts import Contender
from recommender.rules.expert.forward import Rules
from recommender.rules.expert.logic import Tests, by_attribute, passes, possible
from recommender.rules.expert.matching import as_fact
from recommender.rules.expert.ordering import reachable
from recommender.rules.rule import CIRCLE

MAX_DEPTH = 6  # rules in a chain
MAX_STEPS = 1000  # in the search from one rule


@dataclass(frozen=True, slots=True)
class Plan:
    """Each attribute is either needed as a fact or derived by one rule, never both."""

    tests: Mapping[str, Tests] = field(default_factory=dict)
    derived: Mapping[str, Contender] = field(default_factory=dict)
    waiting: tuple[tuple[str, Tests, int], ...] = ()  # tests still to meet, each with its depth

    @property
    def needed(self) -> dict[str, Tests]:
        return {name: tests for name, tests in self.tests.items() if name not in self.derived}

    def confidence(self, top: Contender) -> float:
        return prod(sorted(one.rule.confidence for one in (top, *self.derived.values())))

    def behind(self, one: Contender) -> set[str]:
        """The attributes that a rule rests on."""
        return reachable(one.reads, {name: used.reads for name, used in self.derived.items()})

    def expecting(self, one: Contender, depth: int) -> Plan:
        more = ((name, tests, depth) for name, tests in by_attribute(one.rule.conditions).items())
        return replace(self, waiting=(*self.waiting, *more))


class Search:
    def __init__(self, rules: Rules, goal: str, facts: Facts) -> None:
        self.goal, self.facts = goal, facts
        self.rules = {
            name: sorted(found, key=lambda one: one.rank(one.rule.confidence))
            for name, found in rules.items()
        }

    def plans(self, top: Contender, within: Plan | None = None) -> Iterator[Plan]:
        """The consistent ways to meet a rule's conditions, depth first."""
        stack = [(within or Plan()).expecting(top, 1)]
        for _ in range(MAX_STEPS):
            if not stack:
                return
            if (plan := stack.pop()).waiting:
                stack.extend(reversed(list(self._advance(plan))))
            else:
                yield plan

    def _advance(self, plan: Plan) -> Iterator[Plan]:
        """Each way to meet the first tests that wait."""
        name, tests, depth = plan.waiting[0]
        if name in self.facts or name == self.goal:
            if passes(tests, self.facts.get(name)):
                yield replace(plan, waiting=plan.waiting[1:])
            return
        tests, met_before = [*plan.tests.get(name, ()), *tests], name in plan.tests
        plan = Plan({**plan.tests, name: tests}, plan.derived, plan.waiting[1:])
        if name in plan.derived:
            if concludes(plan.derived[name], tests):
                yield plan
            return
        rules = () if met_before or depth >= MAX_DEPTH else self.rules.get(name, ())
        # Nobody gives a circle: it follows from the contact.
        if possible(tests) and (name != CIRCLE or not rules or passes(tests, None)):
            yield plan
        for one in rules:
            if concludes(one, tests) and name not in plan.behind(one):
                yield replace(plan, derived={**plan.derived, name: one}).expecting(one, depth + 1)


def concludes(one: Contender, tests: Tests) -> bool:
    return passes(tests, as_fact(one.rule.attribute, one.rule.value))
