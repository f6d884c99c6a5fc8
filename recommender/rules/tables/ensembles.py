"""Committees, whose members each learn from a bootstrap sample."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.rules.errors import RuleError
from recommender.rules.tables import trees
from recommender.rules.tables.calibration import Doubt
from recommender.rules.tables.cases import Cases, Draft
from recommender.rules.tables.covering import closed
from recommender.rules.tables.finish import finish
from recommender.rules.tables.generators import C45, Generator, Prism, Pruned, Ripper
from recommender.rules.tables.parameters import Pruning
from recommender.rules.tables.ruleset import Committee
from recommender.rules.tables.significance import honest


@dataclass(kw_only=True, repr=False, eq=False)
class Ensemble(Pruned):
    """The members' pruning, penalty, significance and logic are the ensemble's."""

    penalty: float = 0.25
    n_estimators: int = 15

    @abstractmethod
    def member(self, bag: Cases, rest: Cases, rng: np.random.Generator) -> list[Draft]: ...

    def learn(self, cases: Cases) -> Committee:
        members = []
        for rng in np.random.default_rng(self.random_state).spawn(self.n_estimators):
            drawn = np.sort(rng.integers(len(cases), size=len(cases)))
            rest = np.flatnonzero(np.bincount(drawn, minlength=len(cases)) == 0)
            drafts = self.member(cases.take(drawn), cases.take(rest), rng)
            members.append(finish(drafts, cases, self.logic, Doubt()))
        return Committee(tuple(members))

    def _draft(self, generator: Generator, bag: Cases) -> list[Draft]:
        if not isinstance(generator, Generator):
            raise RuleError(f"{generator!r} cannot be a member. Give one such as C45() or Prism().")
        generator.check()
        shared = replace(
            generator, pruning=self.pruning, penalty=self.penalty, significance=self.significance
        )
        return shared.draft(bag)


@dataclass(kw_only=True, repr=False, eq=False)
class Bagging(Ensemble):
    """One method, by default C4.5 with grouped categories, on every sample."""

    estimator: Generator | None = None

    def set_params(self, **parameters: Any) -> Self:
        """The default member's parameters can be set too."""
        nested = any(name.startswith("estimator__") for name in parameters)
        if nested and parameters.get("estimator", self.estimator) is None:
            parameters["estimator"] = C45(grouped=True)
        super().set_params(**parameters)
        return self

    def member(self, bag: Cases, rest: Cases, rng: np.random.Generator) -> list[Draft]:
        return self._draft(C45(grouped=True) if self.estimator is None else self.estimator, bag)


@dataclass(kw_only=True, repr=False, eq=False)
class RandomTrees(Ensemble):
    """C4.5 trees that choose each split among the square root of the attributes, drawn afresh."""

    n_estimators: int = 30

    def member(self, bag: Cases, rest: Cases, rng: np.random.Generator) -> list[Draft]:
        return self._draft(_RandomTree(grouped=True, random_state=int(rng.integers(2**31))), bag)


@dataclass(kw_only=True, repr=False, eq=False)
class _RandomTree(C45):
    def grow(self, cases: Cases) -> list[Draft]:
        rng = np.random.default_rng(self.random_state)
        tree = self._tree(cases, ratio=True, grouped=self.grouped)
        return trees.whole(replace(tree, rng=rng), self.max_rules)


@dataclass(kw_only=True, repr=False, eq=False)
class Collaborative(Ensemble):
    """Several methods, by default C4.5, Prism and Ripper, learn from each sample. The member is
    made of whichever of their rules do best on the rows that the sample left out."""

    pruning: Pruning = "both"
    estimators: Sequence[Generator] | None = None

    def member(self, bag: Cases, rest: Cases, rng: np.random.Generator) -> list[Draft]:
        team = (
            (C45(grouped=True), Prism(), Ripper()) if self.estimators is None else self.estimators
        )
        pool = [draft for generator in team for draft in self._draft(generator, bag)[:-1]]
        return closed(bag, best_rules(pool, bag, rest))


def best_rules(pool: list[Draft], bag: Cases, rest: Cases) -> list[Draft]:
    """Keep taking the rule that is surest on the unseen rows not yet covered. Its confidence in the
    bag counts as two more such rows, which lets a rule for a rare class through."""
    covers = {draft: (bag.cover(draft.terms), rest.cover(draft.terms)) for draft in pool}
    seen, unseen, kept = bag.everyone, rest.everyone, []

    def rating(draft: Draft) -> float:
        inside, outside = covers[draft][0] & seen, covers[draft][1] & unseen
        if not (hits := (inside & bag.of_class[draft.label]).bit_count()):
            return 0
        claimed = honest(hits, inside.bit_count(), 0)
        return ((outside & rest.of_class[draft.label]).bit_count() + 2 * claimed) / (
            outside.bit_count() + 2
        )

    while covers and rating(best := max(covers, key=rating)) >= 0.5:
        kept.append(best)
        inside, outside = covers.pop(best)
        seen, unseen = seen & ~inside, unseen & ~outside
    return kept
