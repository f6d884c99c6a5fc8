"""What conditions imply, and whether they can hold together."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from math import inf, isfinite, nextafter
from operator import and_

from recommender.rules.conditions import Among, Between, Value
from recommender.rules.expert.matching import as_fact, meets
from recommender.rules.expert.ranges import between
from recommender.rules.rule import Condition
from recommender.rules.week import ALL_WEEK, TIME, During, window

type Tests = Sequence[Condition]  # all on one attribute

_OTHER = "(other)"  # stands for every text that no condition names


def by_attribute(conditions: Iterable[Condition]) -> dict[str, list[Condition]]:
    groups: dict[str, list[Condition]] = {}
    for condition in conditions:
        groups.setdefault(condition.attribute, []).append(condition)
    return groups


def minutes(conditions: Iterable[Condition]) -> int:
    """The minutes of the week that the conditions allow, a bit each."""
    return reduce(and_, (c.minutes for c in conditions if isinstance(c, During)), ALL_WEEK)


def passes(tests: Tests, value: Value | None) -> bool:
    return all(meets(test, value) for test in tests)


def samples(tests: Tests) -> Iterator[Value | None]:
    """A value from each class that these tests, which are not on time, can tell apart."""
    for test in tests:
        named: list[Value] = []
        if isinstance(test, Among):
            named = [as_fact(test.attribute, value) for value in test.values]
        elif isinstance(test, Between):
            named = [bound for bound in (test.low, test.high) if isfinite(bound)] or [0.0]
        for value in named:
            yield value
            if not isinstance(value, str):
                yield from (value - 1, value + 1, nextafter(value, -inf), nextafter(value, inf))
    yield from (_OTHER, None)


def possible(tests: Tests) -> bool:
    if tests[0].attribute == TIME:
        return bool(minutes(tests))
    return any(passes(tests, value) for value in samples(tests))


def merged(tests: Tests) -> list[Condition]:
    """Tests that can hold together, as one condition wherever one can say the same."""
    name = tests[0].attribute
    if len(tests) == 1:
        return list(tests)
    if name == TIME:
        return [one] if (one := window(minutes(tests))) else list(dict.fromkeys(tests))
    unknown = passes(tests, None)
    lists = [test for test in tests if isinstance(test, Among)]
    if allowed := next((test for test in lists if not test.negated), None):
        values = tuple(value for value in allowed.values if passes(tests, as_fact(name, value)))
        return [Among(name, values, or_unknown=unknown)]
    excluded = tuple(dict.fromkeys(value for test in lists for value in test.values))
    if not (ranges := [test for test in tests if isinstance(test, Between)]):
        return [Among(name, excluded, True, unknown)]
    low, high = max(test.low for test in ranges), min(test.high for test in ranges)
    if low >= high:
        return [Among(name, (), or_unknown=unknown)]
    span = between(name, low, high, unknown)
    excluded = tuple(value for value in excluded if span.holds(as_fact(name, value)))
    return [span, Among(name, excluded, True, unknown)] if excluded else [span]


class Scope:
    """The situations in which some conditions hold. `a <= b` if a implies b."""

    __slots__ = ("minutes", "tests")

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.minutes = minutes(conditions)
        self.tests = by_attribute(c for c in conditions if c.attribute != TIME)

    def __le__(self, other: Scope) -> bool:
        return (
            self.tests.keys() >= other.tests.keys()
            and self.minutes & other.minutes == self.minutes
            and all(_implies(self.tests[name], tests) for name, tests in other.tests.items())
        )

    def __lt__(self, other: Scope) -> bool:
        return self <= other and not other <= self


def _implies(narrow: Tests, wide: Tests) -> bool:
    return narrow == wide or all(
        passes(wide, value) for value in samples([*narrow, *wide]) if passes(narrow, value)
    )
