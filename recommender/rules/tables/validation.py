"""Stratified k-fold accuracy."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from recommender.rules.errors import RuleError
from recommender.rules.tables.folds import deal
from recommender.rules.tables.learner import Learner, labelled
from recommender.rules.tables.parameters import check
from recommender.rules.tables.screening import screened
from recommender.rules.tables.table import Array, Table, spelled


@dataclass(frozen=True)
class Validation:
    accuracy: float  # over all rows, each predicted by rules that were learned without it
    folds: tuple[float, ...]  # the accuracy in each
    baseline: float  # the share of the commonest class
    recall: dict[str, float]  # the share of each class's rows that were given that class


def cross_validate(learner: Learner, X: Any, y: Any, folds: int = 10, seed: int = 0) -> Validation:
    """Fit a copy of the learner for each fold. A table of fewer rows than folds gets one a row."""
    check({"folds": folds, "random_state": seed})
    table, classes, labels = labelled(X, y)
    fold = assign_folds(table, labels, folds, seed, learner.use)
    if not fold.any():
        raise RuleError("Validation needs at least two rows that are not copies.")
    # What is an id is judged on the whole table, since a fold leaves gaps in a run of numbers.
    if (usable := screened(table, labels, learner.use)[0]).columns:
        table, learner = usable, clone(learner).set_params(use=list(usable.columns))
    right = np.zeros(table.height, bool)
    for number in np.unique(fold):
        train, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        fitted = clone(learner).fit_for_classes(table.take(train), labels[train])
        right[test] = fitted.predict(table.take(test)) == labels[test]
    sizes, names = np.bincount(labels), (str(spelled(value)) for value in classes)
    return Validation(
        float(right.mean()),
        tuple(float(right[fold == number].mean()) for number in np.unique(fold)),
        float(sizes.max() / len(labels)),
        dict(zip(names, (np.bincount(labels, right) / sizes).tolist(), strict=True)),
    )


def assign_folds(
    table: Table, labels: Array, folds: int, seed: int, use: Collection[str] = ()
) -> Array:
    """Each row's fold, which depends on what the rows hold and not on their order. A copy is in
    the fold of its original."""
    usable, sources, _ = screened(table, labels, use)
    rows = np.unique(sources)
    keys = [usable.columns[name].values[rows] for name in sorted(usable.columns)]
    rows, fold = rows[np.lexsort([*keys, labels[rows]])], np.zeros(table.height, int)
    fold[rows] = deal(labels[rows], folds, np.random.default_rng(seed))
    return np.asarray(fold[sources])
