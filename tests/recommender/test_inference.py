"""Chaining forward and backward, on rules that can be followed on paper and on generated ones."""

import subprocess
import sys
from dataclasses import replace
from itertools import pairwise, permutations, product
from random import Random

import pytest

from recommender.rules.conditions import Among, Between
from recommender.rules.expert import Entry, KnowledgeBase, parse
from recommender.rules.rule import Rule
from recommender.rules.week import DAY, WEEK, During

TUESDAY_18 = DAY + 18 * 60


def learned(id, text, confidence=1, support=0, overrides=()):
    rule = replace(parse(text), confidence=confidence, support=support)
    return Entry(id, rule, overrides=overrides)


def own(id, text):
    return Entry(id, parse(text), own=True)


def losses(decision):
    return [(s.entry.id, s.why, s.to.id) for s in decision.trace if s.kind == "lost"]


def spelled(way):
    return " AND ".join(sorted(map(str, way.conditions)))


OFFICE = [
    own("wifi", "IF wifi is corp AND weekdays THEN location is office"),
    own("boss", "IF contact is boss THEN outcome is answer"),
    learned("circle", "IF contact in (ann, boss) THEN circle is circle 1"),
    learned(
        "meeting",
        "IF Tue 17:30-18:45 AND location is office AND circle is circle 1 THEN outcome is reject",
        0.9,
    ),
    learned("night", "IF 22:00-07:00 THEN outcome is missed", 0.85),
]
AT_WORK = {"time": TUESDAY_18, "wifi": "corp", "contact": "ann"}


def test_conclusions_become_conditions():
    decision = KnowledgeBase(OFFICE).decide("outcome", AT_WORK)
    assert (decision.value, decision.confidence, decision.source) == ("reject", 0.9, "rule")
    assert decision.derived == {"location": "office", "circle": "circle 1"}
    assert [step.entry.id if step.entry else step.kind for step in decision.trace] == [
        *["given"] * 3,
        *("circle", "wifi", "meeting"),
    ]


def test_given_facts_stand_except_the_goal():
    base = KnowledgeBase(OFFICE)
    assert base.decide("outcome", {**AT_WORK, "location": "home"}).source == "none"
    assert base.decide("outcome", {**AT_WORK, "outcome": "answer"}).value == "reject"


def test_without_a_rule_the_guess_is_labelled_and_sees_derived_facts():
    base = KnowledgeBase(OFFICE, {"app": lambda facts: [(f"{facts['location']} mail", 0.4)]})
    decision = base.decide("app", AT_WORK)
    assert (decision.value, decision.confidence, decision.source) == ("office mail", 0.4, "guess")
    assert [step.kind for step in decision.trace[-2:]] == ["unmatched", "guessed"]


def test_an_attribute_waits_for_all_that_it_depends_on():
    entries = [
        own("a", "IF z is unknown THEN busy is no"),
        own("b", "IF z is 1 THEN busy is yes"),
        own("c", "IF y is 1 THEN z is 1"),
        own("d", "IF busy is yes THEN outcome is reject"),
    ]
    for order in permutations(entries):
        assert KnowledgeBase(order).decide("outcome", {"y": 1.0}).value == "reject"


def test_confidence_multiplies_and_a_shared_premise_counts_once():
    entries = [
        learned("a", "IF always THEN a is 1", 0.5),
        learned("b", "IF a is 1 THEN b is 1", 0.9),
        learned("c", "IF a > 0 AND b is 1 THEN outcome is reject", 0.8),
    ]
    assert KnowledgeBase(entries).decide("outcome", {}).confidence == pytest.approx(0.36)


def test_a_cycle_settles_in_rounds_and_ends():
    base = KnowledgeBase(
        [
            own("ab", "IF a is 1 THEN b is 1"),
            own("ba", "IF b is 1 THEN a is 2"),
            own("start", "IF x is 1 THEN a is 1"),
            own("end", "IF b is 1 THEN outcome is reject"),
            own("back", "IF outcome is reject THEN a is 1"),
        ]
    )
    assert base.decide("outcome", {}).source == "none"
    assert base.decide("outcome", {"x": 1.0}).derived == {"a": 1, "b": 1}
    assert [spelled(way) for way in base.ways("outcome", "reject")] == [
        "b is 1",
        "a is 1",
        "x is 1",
    ]


def test_numbers_match_as_numbers_but_contacts_as_text():
    base = KnowledgeBase([own("a", "IF battery is 5 AND contact is 007 THEN outcome is reject")])
    assert base.decide("outcome", {"battery": 5.0, "contact": "007"}).value == "reject"
    assert base.decide("outcome", {"battery": 5.0, "contact": "7"}).value is None


A, B = "IF x is 1 THEN outcome is a", "IF y is 1 THEN outcome is b"
NARROW = "IF x is 1 AND y is 1 THEN outcome is b"


@pytest.mark.parametrize(
    ("winner", "loser", "why"),
    [
        (own("w", A), learned("l", NARROW, overrides=("w",)), "own"),
        (learned("w", NARROW, 0.8), learned("l", A, 0.99), "specific"),
        (learned("w", A, 0.8), learned("l", "IF x > 0 THEN outcome is b", 0.9), "specific"),
        (learned("w", A, 0.8, overrides=("l",)), learned("l", B, 0.99), "listed"),
        (learned("w", B, 0.9), learned("l", A, 0.8, support=0.5), "confidence"),
        (learned("w", B, 0.9, support=0.2), learned("l", A, 0.9, support=0.1), "support"),
        (learned("w", A), learned("l", B), "tie"),
        (own("w", NARROW), own("l", A), "specific"),
    ],
)
def test_conflicts_resolve_in_the_documented_order(winner, loser, why):
    for order in permutations([winner, loser]):
        decision = KnowledgeBase(order).decide("outcome", {"x": 1.0, "y": 1.0})
        assert (decision.entry, losses(decision)) == (winner, [("l", why, "w")])


def test_the_newest_own_rule_wins():
    decision = KnowledgeBase([own("new", B), own("old", A)]).decide("outcome", {"x": 1, "y": 1})
    assert losses(decision) == [("old", "newer", "new")]


def test_a_circle_of_overriding_is_settled_by_confidence():
    entries = [
        learned("a", "IF always THEN outcome is a", 0.8, overrides=("b",)),
        learned("b", "IF always THEN outcome is b", 0.9, overrides=("c",)),
        learned("c", "IF always THEN outcome is c", 0.85, overrides=("a", "d")),
        learned("d", "IF always THEN outcome is d", 0.99),
    ]
    assert KnowledgeBase(entries).decide("outcome", {}).value == "b"


def test_a_ranking_has_each_value_once_and_is_topped_up_with_guesses():
    entries = [learned("a", A, 0.99), learned("b", B, 0.7), learned("narrow", NARROW, 0.8)]
    base = KnowledgeBase(entries, {"outcome": lambda _: [("a", 0.5), ("c", 0.3), ("d", 0.2)]})
    assert [
        (d.value, d.confidence, d.source) for d in base.ranked("outcome", {"x": 1, "y": 1}, 3)
    ] == [
        ("b", 0.8, "rule"),
        ("a", 0.99, "rule"),
        ("c", 0.3, "guess"),
    ]


def test_ways_expand_what_is_derived_and_name_their_exceptions():
    direct, through_wifi = KnowledgeBase(OFFICE).ways("outcome", "reject")
    assert spelled(direct) == (
        "contact is one of (ann, boss) AND location is office AND time is Tue 17:30-18:45"
    )
    assert spelled(through_wifi) == (
        "contact is one of (ann, boss) AND time is Tue 17:30-18:45 AND wifi is corp"
    )
    assert [premise.entry.id for premise in through_wifi.proof.premises] == ["circle", "wifi"]
    assert ([entry.id for entry in direct.unless], direct.confidence) == (["boss"], 0.9)


def test_ways_ask_only_for_what_is_still_needed():
    base = KnowledgeBase(OFFICE)
    [way] = base.ways("outcome", "reject", AT_WORK)
    assert (way.conditions, way.unless) == ((), ())
    assert base.ways("outcome", "reject", {"contact": "stranger"}) == []


def test_ways_are_bounded_where_they_would_explode():
    entries = [
        own(f"{level} {n}", f"IF a{level + 1} is 1 AND b{level} is {n} THEN a{level} is 1")
        for level in range(30)
        for n in range(8)
    ]
    assert len(KnowledgeBase(entries).ways("a0", "1")) == 50


def test_a_timetable_shows_what_holds_and_what_could():
    def tuesday(facts):
        return [
            (s.start - DAY, s.decision.value, [entry.id for entry in s.possible])
            for s in KnowledgeBase(OFFICE).timetable("outcome", facts)
            if s.start // DAY == 1
        ]

    assert tuesday({}) == [
        (0, "missed", ["boss"]),
        (420, None, ["boss"]),
        (1050, None, ["boss", "meeting"]),
        (1125, None, ["boss"]),
        (1320, "missed", ["boss"]),
    ]
    assert tuesday(AT_WORK)[2] == (1050, "reject", [])


NAMES, VALUES = "abcd", ("0", "1", "2")
TIMES = range(0, WEEK, 360)


def generated(seed):
    """Rules over few attributes, so that chains, cycles and conflicts are common."""
    random = Random(seed)

    def condition(name):
        if name == "time":
            start, days = random.randrange(4) * 360, sorted(random.sample(range(7), 4))
            return During(tuple(days), start, start + random.randint(1, 4) * 360)
        if random.random() < 0.25:
            return Between(name, random.choice([-1, 0]), random.choice([1, 2]))
        values = tuple(random.sample(VALUES, random.randint(1, 2)))
        return Among(name, values, random.random() < 0.2, random.random() < 0.15)

    def entry(number):
        concluded = random.choice(["goal", "goal", *NAMES[:3]])
        tested = random.sample(
            [n for n in (*NAMES, "time") if n != concluded], random.randint(1, 2)
        )
        conclusion = concluded, random.choice(VALUES), random.choice([0.8, 0.9, 1])
        rule = Rule(tuple(map(condition, tested)), *conclusion)
        return Entry(str(number), rule, number < 2, (str(random.randrange(12)),))

    return [entry(number) for number in range(12)]


def situations(random, count):
    values = [None, 0.0, 1.0, 2.0]
    for *chosen, time in random.sample(list(product(*[values] * len(NAMES), TIMES)), count):
        yield {"time": time} | {n: v for n, v in zip(NAMES, chosen, strict=True) if v is not None}


def firing(decision):
    return {step.entry for step in decision.trace if step.entry}


def test_the_order_of_learned_rules_and_of_facts_changes_nothing():
    for seed in range(30):
        entries, random = generated(seed), Random(seed)
        base = KnowledgeBase(entries)
        other = KnowledgeBase(entries[:2] + random.sample(entries[2:], 10))
        for facts in situations(random, 15):
            decision = base.decide("goal", facts)
            assert decision == other.decide("goal", dict(reversed(facts.items())))
            assert [d.entry for d in base.ranked("goal", facts, 1)] == [decision.entry] * bool(
                decision.entry
            )


def test_facts_built_from_a_way_fire_its_rule_which_wins_unless_excepted():
    checked = 0
    for seed in range(40):
        base = KnowledgeBase(generated(seed))
        for way in base.ways("goal", "1"):
            assert way.proof.entry in firing(decision := base.decide("goal", way.example))
            assert decision.value == "1" or way.unless
            needs = KnowledgeBase([Entry("", Rule(way.conditions, "met", "yes"))])
            assert needs.decide("met", way.example).value
            checked += 1
    assert checked > 100


def test_without_cycles_every_decision_is_one_of_the_ways():
    for seed in range(30):
        base = KnowledgeBase(
            entry
            for entry in generated(seed)
            if entry.rule.attribute == "goal"
            or all(c.attribute > entry.rule.attribute for c in entry.rule.conditions)
        )
        for facts in situations(Random(seed), 8):
            if (decision := base.decide("goal", facts)).entry:
                ways = base.ways("goal", decision.value, facts)
                assert any(way.proof.entry == decision.entry for way in ways)


def test_a_timetable_covers_the_week_and_agrees_with_each_decision():
    for seed in range(15):
        base = KnowledgeBase(generated(seed))
        stretches = base.timetable("goal", {"d": 1.0})
        assert (stretches[0].start, stretches[-1].end) == (0, WEEK)
        assert all(before.end == after.start for before, after in pairwise(stretches))
        for stretch in stretches:
            for time in (stretch.start, stretch.end - 1):
                assert base.decide("goal", {"d": 1.0, "time": time}).entry == stretch.decision.entry


def test_the_engine_imports_no_heavy_library():
    code = "import sys, recommender.rules.expert; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "numpy", "polars", "sklearn"} & set(loaded)
