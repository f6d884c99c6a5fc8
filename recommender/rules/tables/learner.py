"""What makes every method a scikit-learn classifier."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from recommender.rules.errors import RuleError
from recommender.rules.forms.ranks import rank_attributes
from recommender.rules.tables.cases import Cases, prepare
from recommender.rules.tables.parameters import check
from recommender.rules.tables.ruleset import Committee, Logic, Prediction, RuleSet
from recommender.rules.tables.screening import screened
from recommender.rules.tables.table import Array, Table, encode, spelled

MOST_CLASSES = 256


@dataclass(kw_only=True, repr=False, eq=False)
class Learner(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """After `fit`, `rules_` is what was learned, `ignored_` names the ids and empty columns,
    `copies_` counts the rows left out as copies and `repeats_` those kept as alike by chance, and
    `why_` says why there is no rule but the default, or is empty."""

    logic: Logic = "probabilistic"
    random_state: int = 0
    use: Sequence[str] = ()  # columns to learn from, though they look like ids

    @abstractmethod
    def learn(self, cases: Cases) -> RuleSet | Committee: ...

    def check(self) -> None:
        """Refuse a bad parameter, with advice."""
        check(self.get_params(deep=False), {f.name for f in fields(self) if f.default is None})

    def fit(self, X: Any, y: Any) -> Self:
        """The rules conclude about `y`'s name, if it has one."""
        return self._fit(X, y, calibrated=True)

    def fit_for_classes(self, X: Any, y: Any) -> Self:
        """Predicts the same classes as `fit`, sooner, but with a confidence that flatters. Fuzzy
        rules mix their confidences to find the class, so they save nothing."""
        return self._fit(X, y, calibrated=self.logic == "fuzzy")

    def _fit(self, X: Any, y: Any, *, calibrated: bool) -> Self:
        self.check()
        table, classes, labels = labelled(X, y)
        if not isinstance(X, Table):
            validate_data(self, _checked(X), skip_check_array=True)
        self._named = isinstance(X, Table) or hasattr(self, "feature_names_in_")
        name = getattr(y, "name", None)
        names = tuple(str(spelled(value)) for value in classes)
        usable, sources, repeats = screened(table, labels, self.use)
        rows, target = np.unique(sources), name if name and isinstance(name, str) else "class"
        self.copies_ = table.height - len(rows)
        self.repeats_ = repeats - self.copies_
        cases = prepare(usable.take(rows), labels[rows], target, names, table.kinds)
        self.rules_, self.classes_ = self.learn(replace(cases, calibrated=calibrated)), classes
        self.ignored_ = sorted(table.columns.keys() - {scale.name for scale in cases.scales})
        self.why_ = "" if self.rules_.rules else self._no_rules()
        if len(classes) == 1:
            self.why_ = f"Every row is of the class {names[0]}, so there is nothing to tell apart."
        elif not cases.scales:
            self.why_ = "Every column is empty or an id, so there is nothing to learn from."
        return self

    @property
    def feature_importances_(self) -> Array:
        """Each column's weight in the rules, in the order of the table."""
        check_is_fitted(self)
        weights = {each.attribute: each.weight for each in rank_attributes(self.rules_.rules)}
        return np.array([weights.get(name, 0.0) for name in self.rules_.attributes])

    def _no_rules(self) -> str:
        return "No rule does reliably better than always naming the commonest class."

    def explain(self, X: Any) -> Prediction:
        """Each row's class, with its confidence and the rule that decided."""
        check_is_fitted(self)
        if isinstance(X, Table) or (self._named and hasattr(X, "columns")):
            return self.rules_.predict(X)
        validate_data(self, X := _checked(X), skip_check_array=True, reset=False)
        kinds = self.rules_.attributes
        return self.rules_.predict(encode(X, self.rules_.needs, names=list(kinds)))

    def predict_proba(self, X: Any) -> Array:
        return self.explain(X).probabilities

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_.take(best)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def labelled(X: Any, y: Any) -> tuple[Table, Array, Array]:
    """The table, its classes in order, and each row's position among them."""
    if y is None:
        raise RuleError("Learning requires y to be passed, but the target y is None.")
    table, given, y = encode(_checked(X)), y, column_or_1d(y, warn=True)
    if len(y) != table.height:
        raise RuleError(f"The table has {table.height} rows, but {len(y)} classes are given.")
    if not (table.height and table.columns):
        raise RuleError(
            "Nothing to learn from: give at least one row, and a column beside the class."
        )
    (column,) = encode(
        given.to_frame() if hasattr(given, "to_frame") else y[:, None]
    ).columns.values()
    if (unknown := column.unknown).any():
        raise RuleError(f"Row {unknown.argmax() + 1} has no class. Fill it in or drop the row.")
    if y.dtype == object and len(set(map(type, y))) > 1:
        raise RuleError("Unknown label type: the classes mix text and numbers. Make them all text.")
    if column.categories and isinstance(y[0], str):
        y = np.array(column.categories, y.dtype)[column.values]
    classes, labels = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and (classes % 1).any():
        raise RuleError("The target is continuous, and rules predict classes. Cut it into ranges.")
    if len(classes) > MOST_CLASSES:
        raise RuleError(
            f"The target has {len(classes):,} classes, and the limit is {MOST_CLASSES}. "
            "Check that it is the right column, or merge rare classes."
        )
    return table, classes, labels


def _checked(X: Any) -> Any:
    if isinstance(X, Table) or hasattr(X, "columns"):
        return X
    # As objects, or NumPy would turn the numbers of a mixed list into text.
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    return check_array(cells, dtype=None, ensure_all_finite=False)
