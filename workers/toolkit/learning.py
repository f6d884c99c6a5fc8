"""Learning rules from a table, and measuring them on rows that they have not seen."""

from dataclasses import dataclass
from typing import Any

from recommender.rules.forms.chain import Chain
from recommender.rules.tables import methods
from recommender.rules.tables.auto import Auto
from recommender.rules.tables.learner import Learner
from recommender.rules.tables.validation import cross_validate
from workers.toolkit.frames import Examples, refusals


@dataclass(frozen=True)
class Settings:
    """None leaves one at the method's default."""

    method: str = "auto"
    folds: int = 10  # with 0 there is no accuracy
    pruning: str | None = None
    logic: str | None = None
    support: float | None = None
    confidence: float | None = None
    max_conditions: int | None = None
    n_estimators: int | None = None
    seed: int = 0
    penalty: float | None = None


def learn(examples: Examples, after: Chain, settings: Settings) -> tuple[Chain, dict[str, Any]]:
    """The rules of all rows, after the earlier ones; and a report."""
    parameters = vars(settings).copy()
    method, folds, seed = (parameters.pop(name) for name in ("method", "folds", "seed"))
    attributes, target = examples.attributes, examples.target
    with refusals(kind=ValueError):  # which is how scikit-learn's estimators refuse their input
        learner = methods.learner(method.lower(), random_state=seed, use=examples.use, **parameters)
        checked = cross_validate(learner, attributes, target, folds, seed) if folds else None
        chain = after.then(learner.fit(attributes, target).rules_)
    return chain, {
        "method": _name(learner.chosen_ if isinstance(learner, Auto) else learner),
        "accuracy": checked and checked.accuracy,
        "baseline": checked and checked.baseline,
        "folds": list(checked.folds) if checked else [],
        "recall": checked.recall if checked else {},
        "copies": learner.copies_,
        "repeats": learner.repeats_,
        "rows": len(target),
        "skipped": examples.skipped,
        "ignored": learner.ignored_,
        "why": learner.why_ or None,
    }


def _name(learner: Learner) -> str:
    return next(name for name, kind in methods.METHODS.items() if type(learner) is kind)
