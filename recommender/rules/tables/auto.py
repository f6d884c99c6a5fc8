"""Choosing a method and how hard to prune, by validation inside the training rows."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from recommender.rules.tables.cases import Cases, Draft
from recommender.rules.tables.folds import FEWEST, inner_folds
from recommender.rules.tables.generators import C45, Generator, Part, Prism, Ripper
from recommender.rules.tables.learner import Learner
from recommender.rules.tables.parameters import Pruning
from recommender.rules.tables.ruleset import RuleSet

_PENALTIES = (0.125, 0.5)
_FOLDS = 5
_ALIKE = 0.5  # standard errors of the difference from the most accurate


@dataclass(frozen=True)
class Trial:
    learner: Generator
    accuracy: float
    size: float  # rules, on average over the folds


@dataclass(kw_only=True, repr=False, eq=False)
class Auto(Learner):
    """After `fit`, `chosen_` is the method that learned the rules, and `trials_` all that were
    tried. With `pruning`, only methods that prune so are tried; and so with `penalty`."""

    pruning: Pruning | None = None
    penalty: float | None = None

    def learn(self, cases: Cases) -> RuleSet:
        self.trials_: list[Trial] = []
        chosen = (
            self._choose(cases) if len(cases) >= FEWEST else C45(pruning=self.pruning or "post")
        )
        if self.penalty is not None:
            chosen = replace(chosen, penalty=self.penalty)
        self.chosen_ = replace(
            chosen, logic=self.logic, use=self.use, random_state=self.random_state
        )
        return self.chosen_.learn(cases)

    def _families(self) -> list[list[Generator]]:
        """Those in a family differ only in their penalty, and so can share their growing."""
        methods = [
            C45(grouped=True, pruning="both"),
            C45(grouped=True, pruning="post", min_cases=1),
            Part(pruning="both"),
            Ripper(pruning="both"),
            Prism(pruning="post"),
        ]
        if self.pruning:
            methods = [replace(method, pruning=self.pruning) for method in methods[1:]]
        penalties: tuple[float, ...] = (0.5,) if self.pruning in ("none", "pre") else _PENALTIES
        if self.penalty is not None:
            penalties = (self.penalty,)
        return [[replace(method, penalty=p) for p in penalties] for method in methods]

    def _choose(self, cases: Cases) -> Generator:
        rng = np.random.default_rng(self.random_state)
        folds, families = list(inner_folds(cases, _FOLDS, rng)), self._families()
        learners = [learner for family in families for learner in family]
        right, sizes, held = [0] * len(learners), np.zeros(len(learners)), 0
        for train, test in folds:
            for i, drafts in enumerate(d for family in families for d in _drafts(family, train)):
                right[i] |= test.right(drafts) << held
                sizes[i] += len(drafts) / len(folds)
            held += len(test)
        self.trials_ = [
            Trial(learner, r.bit_count() / held, size)
            for learner, r, size in zip(learners, right, sizes.tolist(), strict=True)
        ]
        best = max(right, key=int.bit_count)
        alike = [t for t, r in zip(self.trials_, right, strict=True) if _alike(r, best)]
        return min(alike, key=lambda trial: (trial.size, -trial.accuracy)).learner


def _drafts(family: list[Generator], cases: Cases) -> list[list[Draft]]:
    grown = family[0].grow(cases)
    return [learner.draft(cases, grown) for learner in family]


def _alike(right: int, best: int) -> bool:
    """McNemar's: the difference has a variance of the number of rows that the two differ on."""
    return best.bit_count() - right.bit_count() <= _ALIKE * sqrt((right ^ best).bit_count())
