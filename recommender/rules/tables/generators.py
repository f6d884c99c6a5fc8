"""The methods that learn one ordered list of rules."""

from abc import abstractmethod
from dataclasses import dataclass

from recommender.rules.tables import covering, trees
from recommender.rules.tables.calibration import measure_doubt
from recommender.rules.tables.cases import Cases, Draft
from recommender.rules.tables.finish import finish
from recommender.rules.tables.learner import Learner
from recommender.rules.tables.parameters import MOST_CONDITIONS, Pruning
from recommender.rules.tables.ruleset import RuleSet
from recommender.rules.tables.scan import FOIL
from recommender.rules.tables.simplify import Pruner


@dataclass(kw_only=True, repr=False, eq=False)
class Pruned(Learner):
    """Pruning "pre" stops growth at a test that misses the `significance` level. Pruning "post"
    drops the conditions and rules that do not pay for their length, weighed by `penalty`."""

    pruning: Pruning = "post"
    significance: float = 0.05
    penalty: float = 0.5

    def _no_rules(self) -> str:
        if self.pruning == "none":
            return super()._no_rules()
        return f'{super()._no_rules()} To see weak rules too, set pruning to "none".'


@dataclass(kw_only=True, repr=False, eq=False)
class Generator(Pruned):
    max_conditions: int | None = None

    @abstractmethod
    def grow(self, cases: Cases) -> list[Draft]: ...

    def prune(self, drafts: list[Draft], cases: Cases) -> list[Draft]:
        return Pruner(cases, self.penalty).simplify(drafts)

    def draft(self, cases: Cases, grown: list[Draft] | None = None) -> list[Draft]:
        drafts = grown or self.grow(cases)
        return self.prune(drafts, cases) if self._afterwards else drafts

    def learn(self, cases: Cases) -> RuleSet:
        doubt = measure_doubt(self.draft, cases, self.random_state)
        return finish(self.draft(cases), cases, self.logic, doubt)

    @property
    def _longest(self) -> int:
        return self.max_conditions or MOST_CONDITIONS

    @property
    def _level(self) -> float | None:
        return self.significance if self.pruning in ("pre", "both") else None

    @property
    def _afterwards(self) -> bool:
        return self.pruning in ("post", "both")


@dataclass(kw_only=True, repr=False, eq=False)
class ID3(Generator):
    """A tree that splits by information gain, with a branch for each category."""

    min_cases: int = 1
    max_rules: int = 5000

    def grow(self, cases: Cases) -> list[Draft]:
        return trees.whole(self._tree(cases, ratio=False, grouped=False), self.max_rules)

    def _tree(self, cases: Cases, *, ratio: bool, grouped: bool) -> trees.Tree:
        limits = self.min_cases, self._longest, self._level
        return trees.Tree(cases, ratio, grouped, *limits, collapse=self._afterwards)


@dataclass(kw_only=True, repr=False, eq=False)
class C45(ID3):
    """A tree that splits by gain ratio. If `grouped`, categories are split in two groups."""

    min_cases: int = 2
    grouped: bool = False

    def grow(self, cases: Cases) -> list[Draft]:
        return trees.whole(self._tree(cases, ratio=True, grouped=self.grouped), self.max_rules)


@dataclass(kw_only=True, repr=False, eq=False)
class Part(C45):
    """Each rule is the largest leaf of a partial C4.5 tree of the rows not yet covered."""

    grouped: bool = True
    max_rules: int = 500

    def grow(self, cases: Cases) -> list[Draft]:
        return trees.part(self._tree(cases, ratio=True, grouped=self.grouped), self.max_rules)


@dataclass(kw_only=True, repr=False, eq=False)
class Prism(Generator):
    """Rules for each class, grown by the condition under which that class is likeliest."""

    min_cases: int = 1
    max_rules: int = 500

    def grow(self, cases: Cases) -> list[Draft]:
        return covering.prism(cases, self.min_cases, self._longest, self._level, self.max_rules)


@dataclass(kw_only=True, repr=False, eq=False)
class Ripper(Generator):
    """Rules for the rarer classes, grown by FOIL gain, then each grown again among the others."""

    min_cases: int = 1
    max_rules: int = 500

    def grow(self, cases: Cases) -> list[Draft]:
        return covering.ripper(self._grower(cases), self.max_rules)

    def prune(self, drafts: list[Draft], cases: Cases) -> list[Draft]:
        pruner = Pruner(cases, self.penalty)
        return covering.revised(pruner.simplify(drafts), self._grower(cases), pruner)

    def _grower(self, cases: Cases) -> covering.Grower:
        return covering.Grower(cases, FOIL, self.min_cases, self._longest, self._level)
