"""Each person's habits, from a frame of their cases."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from recommender.rules.conditions import Among
from recommender.rules.habits.cases import Cases, each_person
from recommender.rules.habits.guesses import Guesser
from recommender.rules.rule import Rule


@dataclass(frozen=True)
class Habits:
    rules: tuple[Rule, ...]  # by confidence; then those that define circles and relationships
    overrides: tuple[tuple[int, int], ...]  # (winner, loser), as indexes into `rules`
    guesser: Guesser
    remark: str  # why there is no rule, or ""


def learn_habits(
    cases: pl.DataFrame, goal: str, confidence: float = 0.8, support: float | None = None
) -> Iterator[tuple[str, Habits]]:
    for user, own in each_person(cases, goal):
        yield user, _habits(own, goal, confidence, support or 0)


def _habits(cases: Cases, goal: str, confidence: float, support: float) -> Habits:
    totals = np.bincount(cases.labels, cases.counts)
    guesser = Guesser.from_totals(dict(zip(cases.activities, totals.tolist(), strict=True)))
    rules = []
    for name, column in cases.texts.items():
        table = np.zeros((len(column.values) + 1, len(totals)), np.int64)
        np.add.at(table, (column.codes, cases.labels), cases.counts)
        for value, row in zip(column.values, table, strict=False):
            hits, size, activity = int(row.max()), int(row.sum()), cases.activities[row.argmax()]
            sure, share = (hits + 1) / (size + 3), hits / float(totals.sum())
            if sure >= confidence and share >= support:
                rules.append(
                    Rule((Among(name, (value,)),), goal, activity, sure, share, hits, size)
                )
    rules.sort(key=lambda rule: -rule.confidence)
    remark = "" if rules else f"No habit holds {confidence:.0%} of the time."
    return Habits(tuple(rules), (), guesser, remark)
