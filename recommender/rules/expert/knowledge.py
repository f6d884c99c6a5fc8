"""One person's rules, and the questions that they answer."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial

from recommender.rules.conditions import Facts
from recommender.rules.expert.backward import Search
from recommender.rules.expert.conflicts import Contender
from recommender.rules.expert.forward import Memory, fired, steps
from recommender.rules.expert.ordering import stages
from recommender.rules.expert.results import Decision, Entry, Guesser, Step, Stretch, Way
from recommender.rules.expert.timetable import stretches
from recommender.rules.expert.ways import ways
from recommender.rules.rule import APP, OUTCOME
from recommender.rules.week import TIME


class KnowledgeBase:
    """Own entries come newest first; the order of learned ones does not matter."""

    def __init__(
        self, entries: Iterable[Entry], guessers: Mapping[str, Guesser] | None = None
    ) -> None:
        self.entries = tuple(entries)
        self._guessers = guessers or {}
        self._rules: dict[str, list[Contender]] = {}
        self._needs: dict[str, set[str]] = {}
        for position, entry in enumerate(self.entries):
            one = Contender(entry, position)
            self._rules.setdefault(entry.rule.attribute, []).append(one)
            self._needs.setdefault(entry.rule.attribute, set()).update(one.reads)
        self._stages = lru_cache(maxsize=32)(self._plan)

    def decide(self, goal: str, facts: Facts) -> Decision:
        """The goal's value by the best rule that fires, or else by a guess."""
        memory = self._chain(goal, facts)
        if contest := memory.contest(goal):
            best, trace = contest.order[0], (*memory.trace, *steps(contest))
            confidence = contest.fired[best]
            return Decision(best.rule.value, confidence, "rule", best.entry, trace, memory.derived)
        memory.trace.append(Step("unmatched", goal, confidence=0))
        if guesses := self._guesses(goal, memory):
            return _guessed(goal, *guesses[0], memory)
        return Decision(None, 0, "none", None, tuple(memory.trace), memory.derived)

    def ranked(self, goal: str, facts: Facts, n: int) -> list[Decision]:
        """Up to n values: those of the rules that fire, in conflict order, and then guesses."""
        memory = self._chain(goal, facts)
        found: dict[str, Decision] = {}
        if contest := memory.contest(goal):
            for one in contest.order:
                if (value := one.rule.value) not in found and len(found) < n:
                    trace = (*memory.trace, fired(contest, one))
                    found[value] = Decision(
                        value, contest.fired[one], "rule", one.entry, trace, memory.derived
                    )
        else:
            memory.trace.append(Step("unmatched", goal, confidence=0))
        for value, probability in self._guesses(goal, memory) if len(found) < n else ():
            if value not in found and len(found) < n:
                found[value] = _guessed(goal, value, probability, memory)
        return list(found.values())

    def ways(self, goal: str, value: str, facts: Facts | None = None) -> list[Way]:
        """What else would have to hold for a rule to give the goal this value, best first."""
        return ways(self._search(goal, facts or {}), value, partial(self._chain, goal))

    def timetable(self, goal: str, facts: Facts) -> list[Stretch]:
        """The whole week in order, cut at midnight and wherever the rules that apply change."""
        timeless = {name: value for name, value in facts.items() if name != TIME}
        search, chain = self._search(goal, timeless), partial(self._chain, goal)
        return [
            Stretch(start, end, self.decide(goal, {**facts, TIME: (start + end) // 2}), possible)
            for start, end, possible in stretches(search, chain)
        ]

    def _search(self, goal: str, facts: Facts) -> Search:
        return Search(self._rules, goal, {name: facts[name] for name in facts if name != goal})

    def _chain(self, goal: str, facts: Facts) -> Memory:
        given = {name: value for name, value in facts.items() if name != goal}
        return Memory(self._rules, given, self._stages(goal, frozenset(given.keys() & self._needs)))

    def _plan(self, goal: str, given: frozenset[str]) -> list[list[str]]:
        """Everything is derived, for the guesser, but an activity only if a rule asks for it."""
        needs = {name: self._needs[name] for name in self._needs.keys() - given - {goal}}
        return stages((needs.keys() - {OUTCOME, APP}) | self._needs.get(goal, set()), needs)

    def _guesses(self, goal: str, memory: Memory) -> list[tuple[str, float]]:
        return self._guessers[goal](memory.facts) if goal in self._guessers else []


def _guessed(goal: str, value: str, probability: float, memory: Memory) -> Decision:
    trace = (*memory.trace, Step("guessed", goal, value, probability))
    return Decision(value, probability, "guess", None, trace, memory.derived)
