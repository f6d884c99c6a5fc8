"""Stratified k-fold accuracy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from recommender.rules.errors import RuleError
from recommender.rules.tables.learner import Learner, labelled
from recommender.rules.tables.parameters import check
from recommender.rules.tables.table import Array, Table


@dataclass(frozen=True)
class Validation:
    accuracy: float  # over all rows, each predicted by rules that were learned without it
    folds: tuple[float, ...]  # the accuracy in each
    baseline: float  # the share of the commonest class


def cross_validate(learner: Learner, X: Any, y: Any, folds: int = 10, seed: int = 0) -> Validation:
    """Fit a copy of the learner for each fold. A table of fewer rows than folds gets one a row."""
    check({"folds": folds, "random_state": seed})
    table, _, labels = labelled(X, y)
    if table.height < 2:
        raise RuleError("Validation needs at least two rows.")
    fold = assign_folds(table, labels, folds, seed)
    right = []
    for number in np.unique(fold):
        train, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        fitted = clone(learner).fit(table.take(train), labels[train])
        right.append(fitted.predict(table.take(test)) == labels[test])
    accuracy, baseline = np.concatenate(right).mean(), np.bincount(labels).max() / len(labels)
    return Validation(float(accuracy), tuple(float(r.mean()) for r in right), float(baseline))


def assign_folds(table: Table, labels: Array, folds: int, seed: int) -> Array:
    """Each row's fold, which depends on what the rows hold and not on their order."""
    order = np.lexsort([*(table.columns[name].values for name in sorted(table.columns)), labels])
    return deal(labels[order], folds, np.random.default_rng(seed))[np.argsort(order)]


def deal(labels: Array, folds: int, rng: np.random.Generator) -> Array:
    """Shuffle each class and deal it round the folds, going on from where the last one ended."""
    return np.argsort(np.lexsort([rng.random(len(labels)), labels])) % folds
