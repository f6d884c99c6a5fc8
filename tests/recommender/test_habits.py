import json
import subprocess
import sys
from datetime import timedelta
from itertools import product

import numpy as np
import polars as pl
import pytest

from recommender.rules.conditions import Among, Between
from recommender.rules.errors import RuleError
from recommender.rules.habits import selection
from recommender.rules.habits.guesses import Guesser
from recommender.rules.habits.learning import learn_habits
from recommender.rules.mining import mine
from recommender.rules.rule import APP, OUTCOME
from recommender.rules.week import DAY, During
from tests.recommender.habitual import (
    FAMILY,
    MONDAY,
    SCHEMA,
    Planted,
    decided,
    facts_of,
    person,
    planted,
    spelled_out,
)

WORK = During((0, 1, 2, 3, 4), 9 * 60, 17 * 60)
MEETING = During((1,), 17 * 60 + 30, 18 * 60 + 45)
OFFICE = Among("location", ("office",))
CIRCLE = Among("contact", ("c2", "c3", "c4", "c5"))


def learned(cases, goal=OUTCOME, **options):
    [(_, habits)] = learn_habits(cases, goal, **options)
    return habits


def said(habits, goal=OUTCOME):
    return [str(rule) for rule in habits.rules if rule.attribute == goal]


def frame(rows):
    blank = dict.fromkeys(SCHEMA) | {"user": "ann", "count": 1, "context": []}
    return pl.DataFrame([blank | row for row in rows], SCHEMA)


def calls(*runs, apart=timedelta(hours=31)):
    """From (contact, outcome, how many), shuffled."""
    some = [{"contact": who, "activity": outcome} for who, outcome, n in runs for _ in range(n)]
    order = np.random.default_rng(0).permutation(len(some)).tolist()
    times = [MONDAY + n * apart for n in order]
    return frame(row | {"time": at, "local": at} for row, at in zip(some, times, strict=True))


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (WORK, "time is Mon-Fri 09:00-17:00"),
        (During(tuple(range(7)), 23 * 60, DAY + 7 * 60), "time is 23:00-07:00"),
        (During((6,), 22 * 60, DAY + 2 * 60), "time is Sun 22:00-02:00"),
        (During((1, 3), 18 * 60 + 15, 20 * 60), "time is Tue,Thu 18:15-20:00"),
        (During((5, 6)), "time is Sat,Sun"),
        (Among("wifi", ("car",)), "wifi is car"),
        (Between("battery", high=20), "battery <= 20"),
        (Between("battery", 40, 60), "40 < battery <= 60"),
    ],
)
def test_a_planted_habit_is_one_rule_with_its_bounds(condition, text):
    cases = person([Planted((condition,), "rejected")], 2000, 1)
    assert said(learned(cases)) == [f"IF {text} THEN outcome is rejected"]


def test_a_habit_of_one_circle_in_one_place_is_found_and_chained():
    habit = Planted((MEETING, OFFICE, CIRCLE), "rejected")
    habits = learned(person([habit], 4000, 2))
    assert said(habits) == [
        'IF time is Tue 17:30-18:45 AND location is office AND circle is "circle 1"'
        " THEN outcome is rejected"
    ]
    assert set(spelled_out(habits)[0].conditions[2].values) == set(CIRCLE.values)
    later = person([habit], 500, 2, later=500)
    assert decided(habits, later)["ruled"].to_list() == [*map(habit.fires, facts_of(later))]


def test_a_circle_is_one_rule_and_not_one_for_each_member():
    habits = learned(person([Planted((CIRCLE,), "missed")], 1000, 3))
    assert said(habits) == ['IF circle is "circle 1" THEN outcome is missed']


def test_two_facts_that_always_go_together_each_get_their_rule():
    at_work = {"activity": "rejected", "location": "office", "context": ["wifi=corp"]}
    elsewhere = {"activity": "accepted", "location": "home"}
    times = [MONDAY + timedelta(hours=31 * n) for n in range(60)]
    kinds = np.random.default_rng(0).permutation([at_work, elsewhere] * 30)
    rules = said(
        learned(frame(k | {"time": t, "local": t} for k, t in zip(kinds, times, strict=True)))
    )
    assert sorted(rules) == [
        "IF location is home THEN outcome is accepted",
        "IF location is office THEN outcome is rejected",
        "IF wifi is corp THEN outcome is rejected",
    ]


def test_one_lucky_case_does_not_draw_a_window_across_empty_hours():
    def daily(activity, hour, minutes):
        times = (MONDAY + timedelta(n, hours=hour, minutes=7 * n % minutes) for n in range(60))
        return [{"activity": activity, "time": at, "local": at} for at in times]

    lucky = daily("rejected", 13, 1)[:1]
    habits = learned(frame(daily("accepted", 9, 60) + daily("rejected", 18, 60) + lucky))
    assert "IF time is 18:00-19:00 THEN outcome is rejected" in said(habits)


def test_circles_are_numbered_by_their_first_call():
    other = Among("contact", ("c7", "c8", "c9"))
    cases = person([Planted((CIRCLE,), "missed"), Planted((other,), "rejected")], 1000, 4)
    order = cases.sort("time")["contact"].unique(maintain_order=True).to_list()
    circles = [rule for rule in learned(cases).rules if rule.attribute == "circle"]
    places = [[order.index(who) for who in rule.conditions[0].values] for rule in circles]
    assert [rule.value for rule in circles] == ["circle 1", "circle 2"]
    assert places == sorted(map(sorted, places))


def test_a_blank_does_not_erase_a_relationship():
    cases = person([Planted((Among("contact", FAMILY),), "rejected")], 500, 5)
    rule, definition = learned(cases).rules
    assert str(rule) == "IF relationship is family THEN outcome is rejected"
    assert rule.cases == cases["contact"].is_in(FAMILY).sum()
    assert (set(definition.conditions[0].values), definition.value) == (set(FAMILY), "family")


def test_a_changed_habit_gives_way_to_the_new_one():
    cases = person([Planted((WORK,), "accepted", before="rejected")], 3000, 6)
    assert said(learned(cases)) == ["IF time is Mon-Fri 09:00-17:00 THEN outcome is accepted"]


def test_a_habit_that_moves_to_another_day_is_followed():
    def outcome(week, day, hour):
        return "rejected" if (day, hour) == (0 if week < 16 else 3, 10) else "accepted"

    moments = product(range(26), range(5), (8, 10, 12), (5, 30, 55))
    timed = (
        (MONDAY + timedelta(7 * w + d, hours=h, minutes=m), outcome(w, d, h))
        for w, d, h, m in moments
    )
    habits = learned(frame({"activity": a, "time": at, "local": at} for at, a in timed))
    rejecting = [rule for rule in said(habits) if "rejected" in rule]
    assert rejecting == ["IF time is Thu 10:00-11:00 THEN outcome is rejected"]


def test_a_contact_who_stops_calling_changes_nobodys_habit():
    days = [("seller", "rejected", n) for n in range(70)] + [
        ("mum", "accepted", n) for n in range(40)
    ]
    timed = ((who, what, MONDAY + timedelta(n, hours=10)) for who, what, n in days)
    rows = ({"contact": who, "activity": what, "time": at, "local": at} for who, what, at in timed)
    assert said(learned(frame(rows))) == [
        "IF contact is seller THEN outcome is rejected",
        "IF contact is mum THEN outcome is accepted",
    ]


def test_a_last_weekend_is_no_change_of_habit():
    cases = person([Planted((During((5, 6)),), "rejected")], 3000, 7)
    [rule] = spelled_out(learned(cases))
    assert rule.cases == (cases["local"].dt.weekday() > 5).sum()


def test_a_habit_that_has_not_been_met_for_years_fades():
    old, since = calls(("boss", "rejected", 10)), calls(("mum", "accepted", 6), ("al", "missed", 9))
    boss = "IF contact is boss THEN outcome is rejected"
    assert boss in said(learned(pl.concat([old, since])))
    since = since.with_columns(pl.col("time", "local") + timedelta(days=1000))
    assert boss not in said(learned(pl.concat([old, since])))


def test_the_rule_that_wins_where_both_apply_overrides_the_other():
    habits = [Planted((Among("wifi", ("car",)),), "missed"), Planted((WORK,), "rejected")]
    result = learned(person(habits, 2000, 8, noise=0))
    pairs = [(result.rules[i].value, result.rules[j].value) for i, j in result.overrides]
    assert pairs == [("missed", "rejected")]


def test_three_lucky_calls_make_no_rule_whatever_the_support():
    cases = calls(("boss", "rejected", 3), ("al", "accepted", 10), ("al", "missed", 10))
    habits = learned(cases, support=0.01)
    assert habits.rules == ()
    assert "80%" in habits.remark
    assert habits.guesser.shares({"contact": "boss"})[0][1] < 0.8


def test_a_burst_of_redials_is_no_habit():
    usual = calls(("al", "accepted", 20), ("al", "missed", 20))
    spread, burst = (calls(("bo", "rejected", 8), apart=timedelta(minutes=m)) for m in (9000, 2))
    assert len(learned(pl.concat([usual, spread])).rules) == 1
    assert learned(pl.concat([usual, burst])).rules == ()


def test_what_a_person_nearly_always_does_is_one_rule_with_its_exception():
    habits = learned(calls(("al", "accepted", 50), ("bo", "accepted", 50), ("boss", "missed", 9)))
    assert set(said(habits)) == {
        "IF always THEN outcome is accepted",
        "IF contact is boss THEN outcome is missed",
    }


def test_noise_gives_almost_no_rules():
    cases = pl.concat(person([], 300, seed) for seed in range(25))
    assert sum(len(said(habits)) for _, habits in learn_habits(cases, OUTCOME)) <= 1


def test_claims_match_later_cases():
    answers = []
    for seed in range(8):
        habits = planted(["evenings, circle", "sensor", "workdays"], seed)
        past, later = (person(habits, 600, seed, noise=0.1, later=n) for n in (0, 400))
        answers.append(decided(learned(past), later))
    means = pl.concat(answers).group_by("ruled").agg(pl.mean("confidence", "right")).sort("ruled")
    excess = means["confidence"] - means["right"]
    assert excess.is_between(-0.07, 0.02).all(), "a little modesty does less harm than boasting"


def test_thresholds_are_the_callers_and_a_count_at_the_support_passes():
    cases = calls(("boss", "rejected", 7), ("al", "accepted", 47), ("al", "missed", 46))
    [rule] = learned(cases, support=0.07).rules
    assert (rule.hits, rule.cases, rule.support) == (7, 7, 0.07)
    assert learned(cases, support=0.071).rules == learned(cases, confidence=0.95).rules == ()
    with pytest.raises(RuleError, match="support"):
        learn_habits(cases, OUTCOME, support=5)


def test_too_few_cases_give_a_remark_and_a_guess():
    habits = learned(calls(("al", "missed", 2)))
    assert habits.remark == "A rule needs 5 cases of one activity, and the commonest has 2."
    [(activity, share)] = habits.guesser.shares({"contact": "al"})
    assert activity == "missed"
    assert 0.5 < share < 0.8
    assert list(learn_habits(frame([]), OUTCOME)) == []


def test_order_spelling_dates_and_other_people_change_nothing():
    cases = person(planted(["circle", "number", "nights"], 9), 500, 9)
    cases = cases.with_columns(pl.col("time").dt.truncate("1d"))  # so that first calls tie
    names = {f"c{n}": f"k{99 - n}" for n in range(30)}
    other = pl.concat([cases, person([], 50, 10)]).sample(fraction=1, shuffle=True, seed=0)
    other = other.with_columns(
        pl.col("contact").replace(names),
        pl.col("context").list.reverse(),
        pl.col("time", "local") - timedelta(weeks=300),
    )
    text = repr(dict(learn_habits(other, OUTCOME))["u9"])
    for name, alias in names.items():
        text = text.replace(repr(alias), repr(name))
    assert text == repr(learned(cases))


def test_undated_totals_give_rules_and_rank_apps_by_context():
    totals = [
        ("maps", 90, "Car", 1),
        ("music", 4, "car", 1),
        ("mail", 80, "own", 0),
        ("chat", 60, "own", 0),
        ("music", 30, "own", 0),
    ]
    rows = [
        {"activity": a, "count": n, "context": [f"wifi={w}", f"app={x}"]} for a, n, w, x in totals
    ]
    habits = learned(frame(rows), APP)
    assert said(habits, APP) == ["IF wifi is car THEN app is maps"]
    assert (habits.rules[0].hits, habits.rules[0].cases) == (90, 94)
    assert [app for app, _ in habits.guesser.shares({"wifi": "own"})][:3] == [
        "mail",
        "chat",
        "music",
    ]


def test_a_flag_written_as_a_number_is_tested_as_a_number():
    cases = person([Planted((Among("wifi", ("car",)),), "missed")], 400, 11)
    flag = pl.col("context").list.contains("wifi=car").cast(int)
    cases = cases.with_columns(context=pl.concat_list(pl.format("driving={}", flag)))
    assert said(learned(cases)) == ["IF driving > 0 THEN outcome is missed"]


def test_mining_that_reaches_its_limit_gives_shorter_rules(monkeypatch):
    def limited(*items, longest, **options):
        return mine(*items, longest=longest, limit=1 if longest > 1 else 1000, **options)

    monkeypatch.setattr(selection, "mine", limited)
    habits = [Planted((MEETING, OFFICE), "missed"), Planted((WORK,), "rejected")]
    rules = said(learned(person(habits, 2000, 1)))
    assert f"IF {WORK} THEN outcome is rejected" in rules
    assert "office" not in "".join(rules)


def test_a_guesser_follows_a_tendency_too_weak_for_a_rule_and_survives_json():
    apps = [f"app{n}" for n in range(150)]
    habit = Planted((During(tuple(range(7)), 0, 6 * 60),), "app40")
    cases = person([habit], 3000, 12, noise=0.5, activities=apps)
    habits = learned(cases.with_columns(contact=None, relationship=None), APP)
    text = json.dumps(habits.guesser.to_json(), allow_nan=False)
    guesser = Guesser.from_json(json.loads(text))
    night, noon = (guesser.shares({"time": 3 * DAY + hour * 60}) for hour in (3, 12))
    assert (habits.rules, guesser, noon[0][0]) == ((), habits.guesser, "app0")
    assert night[0] == ("app40", pytest.approx(0.5, abs=0.1))
    assert len(text) < 10_000


def test_a_guesser_from_totals_never_claims_certainty():
    assert Guesser.from_totals({"b": 1, "a": 2}).shares({}) == [("a", 0.5), ("b", 0.25)]
    assert Guesser.from_totals({}).shares({"contact": "al"}) == []


def test_the_server_can_load_guessers_without_the_learning_libraries():
    code = "import sys, recommender.rules.habits.guesses; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numba", "sklearn", "polars"}.isdisjoint(loaded)


@pytest.mark.parametrize("seed", range(12))
def test_odd_data_gives_sound_rules_and_guesses(seed):
    random = np.random.default_rng(seed)

    def some(*values):
        chosen = [value for value in values if random.random() < 0.6] or values[:1]
        return lambda: chosen[random.integers(len(chosen))]

    who, kin, place = (
        some(None, "a", "b", "c", "d"),
        some(None, "Work", "work"),
        some(None, "1", "X"),
    )
    level = some("0", "-1e300", "1e-9", "0.1", "2", "3", "4", "5.5", "nan", "", "Off", "1e300")
    count, days, other = some(1, 0, 3, 10**9), some(None, 0, 1, 8, 40_000), some("x", "y", "z")
    rows = []
    for n in range(int(random.choice([1, 8, 60, 400]))):
        at = None if (day := days()) is None else MONDAY + timedelta(day, minutes=7 * n)
        row = {"contact": who(), "relationship": kin(), "location": place(), "count": count()}
        activity = "outgoing" if row["contact"] in ("a", "b") else other()
        context = [f"level={level()}", f"key{n}=1", "time=noon"]
        rows.append(row | {"activity": activity, "time": at, "local": at, "context": context})
    for _, habits in learn_habits(frame(rows), OUTCOME):
        json.dumps(habits.guesser.to_json(), allow_nan=False)
        shares = [share for _, share in habits.guesser.shares({"contact": "a", "level": 2.0})]
        assert shares == sorted(shares, reverse=True)
        assert 0 < sum(shares) < 1 + 1e-9
        assert bool(habits.remark) != bool(said(habits))
        for rule in spelled_out(habits):
            assert 0.8 <= rule.confidence < 1
            assert 5 <= rule.hits <= rule.cases
