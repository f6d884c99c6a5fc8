"""Rules as a list, tried from the top."""

import numpy as np

from recommender.rules.forms.form import Form
from recommender.rules.tables.table import Array, Table


class RuleList(Form):
    """A row leaves the list at the first rule that it meets in full."""

    def strengths(self, table: Table) -> Array:
        strengths, rows = self._no_strengths(table), np.arange(table.height)
        for rule, strength in zip(self.source.rules, strengths, strict=True):
            self._try(rule, table, rows, strength)
            rows = rows[strength[rows] < 1]
        return strengths

    def __str__(self) -> str:
        return str(self.source)
