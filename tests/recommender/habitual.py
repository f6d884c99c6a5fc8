"""Generated people with planted habits, and what the rules learned from them decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from recommender.context import normal_value
from recommender.rules.conditions import Among, Between, Facts
from recommender.rules.expert.knowledge import KnowledgeBase
from recommender.rules.expert.results import Entry
from recommender.rules.habits.learning import Habits
from recommender.rules.rule import OUTCOME, Condition, Rule
from recommender.rules.week import DAY, WEEK, During, minute_of_week

OUTCOMES = ("accepted", "outgoing", "missed", "rejected")
CONTACTS = tuple(f"c{n}" for n in range(30))
FAMILY = ("c1", "c6", "c11")
PLACES = ("home", "office", "gym", "town")
ZONE = ZoneInfo("Europe/London")
MONDAY = datetime(2026, 1, 5)  # the clocks change in the twelfth week
WEEKS = 20
SCHEMA = {
    "user": pl.String,
    "activity": pl.String,
    "time": pl.Datetime("us", "UTC"),
    "local": pl.Datetime("us"),
    "count": pl.Int64,
    "contact": pl.String,
    "relationship": pl.String,
    "location": pl.String,
    "context": pl.List(pl.String),
}


@dataclass(frozen=True)
class Planted:
    conditions: tuple[Condition, ...]
    activity: str
    before: str | None = None  # what the person did instead for the first two thirds of the time

    def fires(self, facts: Facts) -> bool:
        return Rule(self.conditions, OUTCOME, self.activity).fires(facts)


def _window(
    random: np.random.Generator, days: Sequence[int], hours: range, quarters: range
) -> During:
    start = 15 * int(random.integers(4 * hours.start, 4 * hours.stop))
    return During(tuple(map(int, days)), start, start + 15 * int(random.choice(quarters)))


def _circle(random: np.random.Generator) -> Among:
    others = [contact for contact in CONTACTS[2:14] if contact not in FAMILY]
    return Among("contact", tuple(random.choice(others, 4, replace=False).tolist()))


def _meeting(random: np.random.Generator) -> During:
    return _window(random, [random.integers(5)], range(9, 19), range(5, 11))


KINDS: dict[str, Callable[[np.random.Generator], tuple[Condition, ...]]] = {
    "workdays": lambda r: (_window(r, range(5), range(8, 11), range(12, 33)),),
    "nights": lambda r: (_window(r, range(7), range(22, 24), range(24, 36)),),
    "Sunday night": lambda r: (_window(r, [6], range(20, 23), range(18, 24)),),
    "two days": lambda r: (_window(r, [1, 3], range(17, 20), range(6, 12)),),
    "meeting": lambda r: (_meeting(r),),
    "meeting, place": lambda r: (_meeting(r), Among("location", ("office",))),
    "meeting, place, circle": lambda r: (_meeting(r), Among("location", ("office",)), _circle(r)),
    "evenings, circle": lambda r: (_window(r, range(7), range(18, 20), range(12, 17)), _circle(r)),
    "circle": lambda r: (_circle(r),),
    "weekend, family": lambda r: (During((5, 6)), Among("contact", FAMILY)),
    "sensor": lambda r: (Among("wifi", ("car",)),),
    "number": lambda r: (Between("battery", high=int(r.integers(10, 25))),),
    "changed": lambda r: (_window(r, range(5), range(12, 15), range(10, 16)),),
}


def planted(kinds: Sequence[str], seed: int, activities: Sequence[str] = OUTCOMES) -> list[Planted]:
    random = np.random.default_rng([seed, 1])
    habits = []
    for kind in kinds:
        now, before = random.choice(activities, 2, replace=False).tolist()
        habits.append(Planted(KINDS[kind](random), now, before if kind == "changed" else None))
    return habits


def person(
    habits: Sequence[Planted],
    size: int,
    seed: int,
    *,
    noise: float = 0.05,
    activities: Sequence[str] = OUTCOMES,
    later: int = 0,
) -> pl.DataFrame:
    """The first habit that applies is followed, but for the noise; the rest is chance.

    So that there is something to find, each habit is met at least 20 times, and in 1% of the
    cases. `later` gives instead so many cases of the same kind from the twenty weeks that follow.
    """
    random = np.random.default_rng([seed, 2, later])
    share, size = max(20 / size, 0.01), later or size
    odds = 1 / np.arange(2, len(activities) + 2)
    usual = random.choice(activities, size, p=odds / odds.sum()).tolist()
    situations = _situations(random, size)
    for habit in habits:
        met = sum(map(habit.fires, situations))
        for at in random.choice(size, max(round(share * size), met) - met, replace=False):
            situations[at] |= {c.attribute: _meeting_it(random, c) for c in habit.conditions}
        for left_out in habit.conditions[1:]:  # near misses, so that every condition is needed
            for at in random.choice(size, round(share * size / 2), replace=False):
                if not any(other.fires(situations[at]) for other in habits):
                    rest = [c for c in habit.conditions if c is not left_out]
                    situations[at] |= {c.attribute: _meeting_it(random, c) for c in rest}
    rows = []
    for facts, activity in zip(situations, usual, strict=True):
        week = int(random.integers(WEEKS)) + WEEKS * bool(later)
        habit = next((habit for habit in habits if habit.fires(facts)), None)
        if habit and random.random() >= noise:
            activity = habit.before if habit.before and week < WEEKS * 2 / 3 else habit.activity
        local = MONDAY + timedelta(weeks=week, minutes=facts["time"])
        time = local.replace(tzinfo=ZONE).astimezone(UTC)
        context = [f"{key}={facts[key]}" for key in ("wifi", "battery", "mood") if key in facts]
        kin = "family" if facts["contact"] in FAMILY and random.random() < 0.7 else None
        who = facts["contact"], kin, facts.get("location")
        rows.append((f"u{seed}", activity, time, local, 1, *who, [*context, f"id=x{len(rows)}"]))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _situations(random: np.random.Generator, size: int) -> list[dict]:
    def drawn(values: Sequence, odds: Sequence[float]) -> list:
        return [values[at] for at in random.choice(len(values), size, p=odds / np.sum(odds))]

    minutes = drawn(range(WEEK), np.where(np.arange(WEEK) % DAY < 7 * 60, 0.3, 1))
    columns = {
        "time": minutes,
        "contact": drawn(CONTACTS, 1 / np.arange(3, len(CONTACTS) + 3)),
        "location": drawn((*PLACES, None), np.array([4, 3, 1, 1, 1])),
        "wifi": drawn(("own", "car", "cafe", None), np.array([5, 1, 1, 3])),
        "mood": drawn(("good", "bad", None), np.ones(3)),
        "battery": random.integers(1, 101, size).tolist(),
    }
    return [
        {key: value for key, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*columns.values(), strict=True)
    ]


def _meeting_it(random: np.random.Generator, condition: Condition) -> object:
    if isinstance(condition, During):
        minute = random.choice(condition.days) * DAY + random.integers(
            condition.start, condition.end
        )
        return int(minute % WEEK)
    if isinstance(condition, Between):
        return int(random.integers(1, condition.high + 1))
    return str(random.choice(condition.values))


def facts_of(cases: pl.DataFrame) -> list[Facts]:
    found = []
    for row in cases.iter_rows(named=True):
        facts = {key: row[key] for key in ("contact", "location") if row[key]}
        for key, _, value in (pair.partition("=") for pair in row["context"]):
            facts[key] = float(value) if value.isdigit() else normal_value(key, value)
        found.append(facts | ({"time": minute_of_week(row["local"])} if row["local"] else {}))
    return found


def decided(habits: Habits, cases: pl.DataFrame, goal: str = OUTCOME) -> pl.DataFrame:
    """For each case: whether the decision was right, its confidence, and whether a rule made it."""
    entries = [
        Entry(str(n), rule, overrides=tuple(str(j) for i, j in habits.overrides if i == n))
        for n, rule in enumerate(habits.rules)
    ]
    base = KnowledgeBase(entries, {goal: habits.guesser.shares})
    decisions = [base.decide(goal, facts) for facts in facts_of(cases)]
    return cases.select(
        "count",
        right=pl.col("activity") == pl.Series([one.value for one in decisions]),
        confidence=pl.Series([one.confidence for one in decisions], dtype=pl.Float64),
        ruled=pl.Series([one.entry is not None for one in decisions]),
    )


def spelled_out(habits: Habits, goal: str = OUTCOME) -> list[Rule]:
    """The rules for the goal, with each circle and relationship replaced by its contacts."""
    members = {
        (r.attribute, r.value): r.conditions[0].values for r in habits.rules if r.attribute != goal
    }

    def spelled(c: Condition) -> Condition:
        if c.attribute not in ("circle", "relationship"):
            return c
        return Among(
            "contact", tuple(who for name in c.values for who in members[c.attribute, name])
        )

    return [
        replace(r, conditions=tuple(map(spelled, r.conditions)))
        for r in habits.rules
        if r.attribute == goal
    ]
