"""Forgetting what a person did before they changed a habit."""

from collections.abc import Sequence
from math import log

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.honesty import WITHIN
from recommender.rules.habits.scans import best_change

MOST_CHANGES = 8
CHANGE_EVIDENCE = 5.0  # in nats, beyond the log of the number of contexts tried


def forgetting(cases: Cases, contexts: Sequence[Array], habits: Sequence[Array]) -> Cases:
    """The cases, with no weight on those that precede a change in one of these sets of rows.

    The clearest change goes first, since it also shows, diluted, in every wider context.
    `habits` are masks. One that has not changed is left out of the wider contexts, where it would
    pass for a change by merely coming up more or less often.
    """
    needed = CHANGE_EVIDENCE + log(1 + len(contexts))
    steady = [mask for mask in habits if _change(cases, mask.nonzero()[0])[0] <= needed]
    for _ in range(MOST_CHANGES):
        contexts = [rows for rows in contexts if _change(cases, rows)[0] > needed]
        tests = ((_change(cases, _apart_from(steady, rows)), rows) for rows in contexts)
        changed = [(test, rows) for test, rows in tests if test[0] > needed]
        if not changed:
            break
        (_, since), rows = max(changed, key=lambda pair: pair[0])
        kept = np.ones(len(cases.labels), bool)
        kept[rows[(rows < since) & (cases.minutes[rows] >= 0)]] = False
        cases = cases.only(kept)
    return cases


def _change(cases: Cases, rows: Array) -> tuple[float, int]:
    rows = rows[(cases.minutes[rows] >= 0) & (cases.weights[rows] > 0)]
    found: tuple[float, int] = best_change(
        rows, cases.labels, cases.weights, cases.ages, len(cases.activities)
    )
    return found


def _apart_from(habits: Sequence[Array], rows: Array) -> Array:
    """The rows, less those of any habit that they do not lie within."""
    others = [held for mask in habits if (held := mask[rows]).sum() < WITHIN * len(rows)]
    return rows[~np.any(others, 0)] if others else rows
