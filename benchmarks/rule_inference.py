"""CPU time of the inference engine on generated rules, as they grow in number.

Each decision is on new facts, so it includes comparing the rules that first fire together.
"""

import json
from collections.abc import Callable
from random import Random
from time import process_time

from recommender.rules.conditions import Among
from recommender.rules.expert import Entry, KnowledgeBase
from recommender.rules.rule import CIRCLE, CONTACT, OUTCOME, Rule
from recommender.rules.week import TIME, WEEK, During

CONTACTS = [f"contact {number}" for number in range(40)]
CIRCLES = {f"circle {number}": tuple(CONTACTS[number::5]) for number in range(5)}
GIVEN = {CONTACT: CONTACTS, "location": list("abcdef"), "wifi": list("wxyz")}
DECISIONS = 1000


def habit(random: Random) -> Rule:
    start, days = random.randrange(96) * 15, random.sample(range(7), random.choice([1, 1, 2, 5, 7]))
    tests = [
        During(tuple(sorted(days)), start, start + random.randint(2, 32) * 15),
        Among(CIRCLE, (random.choice(list(CIRCLES)),)),
        *(Among(name, (random.choice(values),)) for name, values in GIVEN.items()),
    ]
    conditions = tuple(random.sample(tests, random.choice([1, 2, 2, 3, 3])))
    outcome = random.choice(["answer", "reject", "missed"])
    return Rule(conditions, OUTCOME, outcome, random.uniform(0.8, 1), random.random())


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    start = process_time()
    work()
    return round((process_time() - start) * 1000 / times, 3)


def measure(size: int) -> dict[str, float]:
    random = Random(0)
    rules = [Rule((Among(CONTACT, members),), CIRCLE, name) for name, members in CIRCLES.items()]
    rules += [habit(random) for _ in range(size - len(rules))]
    base = KnowledgeBase(Entry(str(number), rule) for number, rule in enumerate(rules))
    situations = [
        {TIME: random.randrange(WEEK), **{name: random.choice(GIVEN[name]) for name in GIVEN}}
        for _ in range(DECISIONS)
    ]
    return {
        "rules": size,
        "first_decision_ms": milliseconds(lambda: base.decide(OUTCOME, situations[0])),
        "decision_ms": milliseconds(
            lambda: [base.decide(OUTCOME, facts).value for facts in situations], DECISIONS
        ),
        "ways_ms": milliseconds(lambda: base.ways(OUTCOME, "reject")),
        "timetable_ms": milliseconds(lambda: base.timetable(OUTCOME, {})),
    }


if __name__ == "__main__":
    for size in (50, 500, 5000):
        print(json.dumps(measure(size)))
