"""What the forms share: each finds the rules' strengths in its own way, and counts its tests."""

from abc import ABC, abstractmethod

import numpy as np

from recommender.rules.rule import Rule
from recommender.rules.tables.ruleset import Committee, Prediction, RuleSet, degree
from recommender.rules.tables.table import Array, Column, Table

type Model = RuleSet | Committee

_AT_ONCE = 2**23  # strengths, to bound the memory


def members(model: Model) -> tuple[RuleSet, ...]:
    return model.members if isinstance(model, Committee) else (model,)


class Form(ABC):
    def __init__(self, source: RuleSet) -> None:
        self.source = source
        self.tests = 0  # made so far, over all rows

    def predict(self, table: Table) -> Prediction:
        table = self.source.read(table)
        parts = np.array_split(
            np.arange(table.height), 1 + table.height * self.source.size // _AT_ONCE
        )
        said = (vars(self.source.conclude(self.strengths(table.take(rows)))) for rows in parts)
        return Prediction(*map(np.concatenate, zip(*map(dict.values, said), strict=True)))

    @abstractmethod
    def strengths(self, table: Table) -> Array:
        """Rules by rows. A rule that comes after one of full strength may be left at 0."""

    def _no_strengths(self, table: Table) -> Array:
        kind = float if self.source.logic == "fuzzy" else bool
        return np.zeros((len(self.source.rules), table.height), kind)

    def _try(self, rule: Rule, table: Table, rows: Array, strength: Array) -> None:
        """Set a rule's strength in these rows, testing each only until a condition fails."""
        least = np.ones(len(rows), strength.dtype)
        for condition in rule.conditions:
            if not len(rows):
                return
            self.tests += len(rows)
            column = table.columns[condition.attribute]
            part = {condition.attribute: Column(column.values[rows], column.categories)}
            least = np.minimum(least, degree(condition, Table(part, len(rows))))
            rows, least = rows[least > 0], least[least > 0]
        strength[rows] = least
