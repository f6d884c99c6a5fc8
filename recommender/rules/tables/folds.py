"""Dealing rows into stratified folds."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from recommender.rules.tables.cases import Cases
from recommender.rules.tables.table import Array

FEWEST = 30  # rows, under which validation tells nothing
_ENOUGH = 4000  # held-out rows, past which no more folds are tried
_MOST = 12_000  # rows that are dealt


def deal(labels: Array, folds: int, rng: np.random.Generator) -> Array:
    """Shuffle each class and deal it round the folds, going on from where the last one ended."""
    return np.argsort(np.lexsort([rng.random(len(labels)), labels])) % folds


def inner_folds(
    cases: Cases, folds: int, rng: np.random.Generator
) -> Iterator[tuple[Cases, Cases]]:
    """Rows to learn from and rows to hold out, for a learner's own choices."""
    cases = cases.take(np.sort(rng.permutation(len(cases))[:_MOST]))
    fold = deal(cases.labels, folds, rng)
    for number in range(min(folds, ceil(_ENOUGH * folds / len(cases)))):
        yield cases.take(np.flatnonzero(fold != number)), cases.take(np.flatnonzero(fold == number))
