"""Each person's habits, from a frame of their cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from recommender.rules.habits.cases import Cases, each_person
from recommender.rules.habits.factors import fit_guesser
from recommender.rules.habits.guesses import Guesser
from recommender.rules.habits.incoming import incoming_habits
from recommender.rules.habits.search import search
from recommender.rules.habits.selection import Habit, overrides
from recommender.rules.habits.wording import as_rules
from recommender.rules.mining import check_thresholds
from recommender.rules.rule import OUTCOME, Rule

LEAST_HITS = 5  # by default a rule needs this many cases, and this share of them
SUPPORT = 0.001
EXPLAINED = 0.2  # the weight that the guesser gives to a case that a rule decides


@dataclass(frozen=True)
class Habits:
    rules: tuple[Rule, ...]  # by confidence; then those that define circles and relationships
    overrides: tuple[tuple[int, int], ...]  # (winner, loser), as indexes into `rules`
    guesser: Guesser
    remark: str  # why there is no rule, or ""


def learn_habits(
    cases: pl.DataFrame, goal: str, confidence: float = 0.8, support: float | None = None
) -> Iterator[tuple[str, Habits]]:
    """Each user's rules for the goal, from their own rows alone."""
    check_thresholds(SUPPORT if support is None else support, confidence, 1)
    return (
        (user, _habits(own, goal, confidence, support)) for user, own in each_person(cases, goal)
    )


def _habits(cases: Cases, goal: str, confidence: float, support: float | None) -> Habits:
    total = int(cases.counts.sum())
    least = max(ceil((support or SUPPORT) * total - 1e-9), 1 if support else LEAST_HITS)
    most = int(np.bincount(cases.labels, cases.counts).max())
    found: list[Habit] = []
    if most < least:
        remark = f"A rule needs {least} cases of one activity, and the commonest has {most}."
    else:
        cases, found = search(cases, confidence, least)
        remark = (
            f"Nothing in these {total:,} cases holds {confidence:.0%} of the time, beyond luck."
        )
    weights = cases.faded.copy()
    if decided := [habit.mask for habit in found if habit.items]:
        weights[np.any(decided, 0)] *= EXPLAINED
    if goal == OUTCOME:
        found += incoming_habits(cases, found, confidence, least)
    found.sort(key=lambda habit: -habit.confidence)
    rules, guesser = as_rules(cases, found, goal, total), fit_guesser(cases, weights)
    return Habits(rules, tuple(overrides(cases, found)), guesser, "" if found else remark)
