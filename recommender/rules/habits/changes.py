"""Forgetting what a person did before they changed a habit."""

from collections.abc import Sequence
from dataclasses import replace
from math import log

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.scans import best_change

MOST_CHANGES = 8
CHANGE_EVIDENCE = 5.0  # in nats, beyond the log of the number of contexts tried


def forgetting(cases: Cases, contexts: Sequence[Array]) -> Cases:
    """The cases, with no weight on those that precede a change in one of these sets of rows.

    The clearest change goes first, since it also shows, diluted, in every wider context.
    """
    needed = CHANGE_EVIDENCE + log(1 + len(contexts))
    for _ in range(MOST_CHANGES):
        usable = (cases.minutes >= 0) & (cases.weights > 0)
        contexts = [rows[usable[rows]] for rows in contexts]
        tests = [
            best_change(r, cases.labels, cases.weights, cases.ages, len(cases.activities))
            for r in contexts
        ]
        changed = [
            (test, rows) for test, rows in zip(tests, contexts, strict=True) if test[0] > needed
        ]
        if not changed:
            break
        (_, since), rows = max(changed, key=lambda pair: pair[0])
        kept = np.ones(len(usable), bool)
        kept[rows[rows < since]] = False
        cases = replace(
            cases,
            counts=cases.counts * kept,
            weights=cases.weights * kept,
            faded=cases.faded * kept,
        )
        contexts = [rows for _, rows in changed]
    return cases
