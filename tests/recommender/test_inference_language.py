"""Rules as text and as stored data."""

import json
from math import inf

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from recommender.rules.conditions import Among, Between
from recommender.rules.expert import (
    RuleError,
    conditions_from_json,
    conditions_to_json,
    parse,
    respelled,
    same_habit,
)
from recommender.rules.rule import Rule
from recommender.rules.week import DAY, During, window

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)

AWKWARD = ["in", "is", "always", "unknown", "mon", "sun", "5", "inf", "one", "on", "a-b", "and-x"]
AWKWARD += ["after", "noon", "9-5", "sat.", "weekdays", "inc.", "not", "a and b", "mon-fri", "5pm"]
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=6
).filter(str.strip)
names = texts.map(str.lower)
bounds = st.integers(-(10**6), 10**6).map(lambda number: number / 100)
windows = st.builds(
    lambda days, start, length: During(tuple(sorted(days)), start, start + length),
    st.sets(st.integers(0, 6), min_size=1),
    st.just(0) | st.integers(0, DAY - 1),
    st.just(DAY) | st.integers(1, DAY),
)
conditions = st.one_of(
    windows,
    st.builds(
        Among,
        names,
        st.lists(texts, min_size=1, max_size=3, unique=True).map(tuple),
        st.booleans(),
        st.booleans(),
    ),
    st.builds(lambda name, known: Among(name, (), known, not known), names, st.booleans()),
    st.builds(
        lambda name, ends, unknown: Between(name, *sorted(ends), unknown),
        names,
        st.sets(bounds | st.sampled_from([-inf, inf]), min_size=2, max_size=2),
        st.booleans(),
    ),
)
rules = st.builds(
    Rule,
    st.lists(conditions, max_size=4, unique_by=lambda c: c.attribute).map(tuple),
    names,
    texts,
)


def rejecting(text):
    return parse(f"IF {text} THEN outcome is reject")


@quick
@given(rules)
def test_a_rule_survives_as_text_and_as_json(rule):
    assume(all(condition.attribute != rule.attribute for condition in rule.conditions))
    assert parse(str(rule)) == rule
    stored = json.dumps(conditions_to_json(rule.conditions), allow_nan=False)
    assert conditions_from_json(json.loads(stored)) == rule.conditions


def test_names_that_look_like_times_or_keywords_survive():
    for name in AWKWARD:
        for test in (Among(name, (name,)), Between(name, high=3), Between(name, 1, 3)):
            for first in (During((0,)), During((0, 2), 60, 120), Among("z", (name,))):
                rule = Rule((first, test), "outcome", name)
                assert parse(str(rule)) == rule


@quick
@given(windows, st.integers(0, 7 * DAY - 1))
def test_a_window_and_its_minutes_agree(during, minute):
    assert during.holds(minute) == bool(during.minutes >> minute & 1)
    assert window(during.minutes).minutes == during.minutes


@quick
@given(st.lists(st.sampled_from([*AWKWARD, *"()\"'<=,-\\", "and", "time", "then", "24:00", "ſun"])))  # noqa: RUF001
def test_any_text_gives_a_rule_that_survives_or_a_rule_error(words):
    try:
        rule = rejecting(" ".join(words))
    except RuleError:
        return
    assert parse(str(rule)) == rule


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Tuesday 17:30–18:45", "time is Tue 17:30-18:45"),
        ("TIME = weekdays, 5pm-6:30pm", "time is Mon-Fri 17:00-18:30"),
        ("time is 5-6:30 p.m. on weekends", "time is Sat,Sun 17:00-18:30"),
        ("time is between 11 and 1pm", "time is 11:00-13:00"),
        ("Fri-Mon 22:00-07:00", "time is Mon,Fri-Sun 22:00-07:00"),
        ("time is Sat and Sun and sun is out", "time is Sat,Sun AND sun is out"),
        ("time is noon to midnight", "time is 12:00-24:00"),
        ("time is not 09:00-17:00", "time is 17:00-09:00"),
        ("time in (Mon, Wed)", "time is Mon,Wed"),
        ("time >= 10pm", "time is 22:00-24:00"),
        ("Mood != Very Happy", 'mood is not "Very Happy"'),
        ("location not in (home, Bank of Nod)", 'location is not one of (home, "Bank of Nod")'),
        ("location is home or office or unknown", "location is one of (home, office) or unknown"),
        ("wifi is “Fish and Chips”", 'wifi is "Fish and Chips"'),
        ("location is ‘Mum’s’", 'location is "Mum’s"'),  # noqa: RUF001
        ("contact is +1 (555) 010-2030", 'contact is "+1 (555) 010-2030"'),
        ("contact in ((555) 010 2030, 007)", 'contact is one of ("(555) 010 2030", 007)'),
        ("battery\u00a0level<20,\n and x≥0", '"battery level" < 20 AND x >= 0'),
        ("-1.5 <= x < 0", "-1.5 <= x < 0"),
    ],
)
def test_what_people_type_is_understood(typed, meant):
    rule = parse(f"if {typed} then Outcome = reject")
    assert str(rule) == f"IF {meant} THEN outcome is reject"
    assert parse(str(rule)) == rule
    assert conditions_from_json(conditions_to_json(rule.conditions)) == rule.conditions


@pytest.mark.parametrize(
    ("sign", "held"), [("<", [19.99]), ("<=", [19.99, 20]), (">", [20.01]), (">=", [20, 20.01])]
)
def test_each_comparison_treats_its_bound_exactly(sign, held):
    rule = rejecting(f"battery {sign} 20")
    assert [level for level in (19.99, 20, 20.01) if rule.fires({"battery": level})] == held


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "At the end of the rule: expected IF"),
        ("IF mood is sad", "At the end of the rule: expected AND or THEN"),
        ("IF mood is THEN x is y", "At character 12, “THEN x is y”: expected a value"),
        ("IF Tue 25:00-26:00 THEN x is y", "At character 8, .*a time of day"),
        ("IF time is 9-5 THEN x is y", "am or pm"),
        ("IF time is 17:30 THEN x is y", "when it ends"),
        ("IF time is lunch THEN x is y", "days or hours"),
        ('IF mood is "sad THEN x is y', "closing quote"),
        ('IF mood is "\\ud800" THEN x is y', "a value"),
        ("IF a is b OR c is d THEN x is y", "add a rule"),
        ("IF a > many THEN x is y", "a number"),
        ("IF a is b THEN reject", "“is” and one value"),
        ("IF a is b THEN x is not y", "“is” and one value"),
        ("IF a is b THEN x is y AND z is w", "concludes one value"),
        ("IF a is b AND a is c THEN x is y", "can never hold"),
        ("IF a < 5 AND a is 5 THEN x is y", "can never hold"),
        ("IF weekdays AND time is Sun THEN x is y", "can never hold"),
        ("IF contact > 5 THEN x is y", "contact is text"),
        ("IF x is y THEN X is z", "both test and conclude x"),
        ("IF a is b THEN time is Mon", "cannot conclude the time"),
        pytest.param(f"IF {'a is b AND ' * 12}a is b THEN x is y", "12 conditions", id="many"),
        pytest.param("IF " + "a" * 4000, "4,000 characters", id="long"),
    ],
)
def test_a_bad_rule_is_refused_with_the_place_and_the_cure(text, complaint):
    with pytest.raises(RuleError, match=complaint):
        parse(text)


STORED = [
    {"kind": "during", "days": [4], "start": 1320, "end": 1860},
    {"kind": "among", "attribute": "a", "values": ["b"], "negated": True, "or_unknown": False},
    {"kind": "between", "attribute": "c", "above": 5, "at_most": None, "or_unknown": True},
]


def test_the_stored_format_stays_as_it_is():
    rule = rejecting("Fri 22:00-07:00 AND a is not b AND c > 5 or unknown")
    assert conditions_to_json(rule.conditions) == STORED
    assert conditions_from_json(STORED) == rule.conditions


def test_a_wrong_stored_field_is_refused():
    for item in STORED:
        for field in (*item, "extra"):
            for wrong in ({}, [7.5], float("nan")):
                with pytest.raises(RuleError, match="Condition 2: "):
                    conditions_from_json([STORED[0], {**item, field: wrong}])


def test_respelling_maps_one_attribute_on_both_sides():
    rule = parse("IF contact in (a, A, b) AND mood is a THEN friend is a")
    assert str(respelled(rule, "contact", str.upper)) == (
        "IF contact is one of (A, B) AND mood is a THEN friend is a"
    )
    assert respelled(rule, "friend", str.upper).value == "A"


@pytest.mark.parametrize(
    ("edited", "learned", "same"),
    [
        ("Tue 17:30-18:45", "Tue 17:15-19:00", True),
        ("Tue 17:30-18:45", "Tue,Wed 17:15-18:45", True),
        ("Mon-Fri 22:00-07:00", "Sat 00:00-06:00 AND location is home", True),
        ("Tue 17:30-18:45", "Thu 17:30-18:45", False),
        ("Tue 17:30-18:45", "Tue 18:30-21:00", False),
        ("Tue 17:30-18:45", "weekdays 09:00-19:00", False),
        ("Tue 17:30-18:45", "location is office", False),
        ("Tue AND location is office", "Tue AND location is home", False),
        ("contact in (a, b, c)", "contact in (b, c, d)", True),
        ("contact in (a, b, c)", "contact in (c, d, e)", False),
        ("location is not home", "location is office", True),
        ("location is office", "location is not home", False),
        ("battery <= 20", "battery <= 23", True),
        ("battery <= 20", "battery <= 60", False),
        ("battery <= 20", "battery > 18", False),
        ("10 < battery <= 20", "12 < battery <= 24", True),
        ("always", "location is office", False),
        ("always", "always", True),
    ],
)
def test_a_habit_is_known_again_but_others_are_left_alone(edited, learned, same):
    assert same_habit(rejecting(edited), rejecting(learned)) is same
    assert not same_habit(rejecting(edited), parse(f"IF {learned} THEN outcome is answer"))
