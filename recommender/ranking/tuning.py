"""The hyper-parameters of the item-to-item models, each chosen by its own model's NDCG."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import row_numbers, top_product, values_at, with_values
from recommender.evaluation.holdout import Holdout, ndcg
from recommender.parallel import in_parallel
from recommender.ranking.factors import Factors, factorise
from recommender.ranking.neighbours import confidences, regression, tastes, walk

_RIDGES = (10, 30, 100, 300, 1000, 3000, 10_000)
_GRIDS: dict[str, Sequence[float]] = {
    "damping": (0, 0.15, 0.3, 0.5, 0.7),
    "emphasis": (0, 0.5, 1, 2),
    "ridge": _RIDGES,
    "factor_ridge": _RIDGES,
    "confidence": (3, 10, 30, 100),
    "rarity": (0, 0.15, 0.3, 0.5, 0.7),
}
_SCORED = 100


@dataclass(frozen=True)
class Tuning:
    damping: float = 0.3  # the walk's β
    emphasis: float = 0.5  # the power to which amounts of use are raised
    ridge: float = 100  # the regression's λ
    factor_ridge: float = 100
    confidence: float = 30  # in an app that a person has, beside 1 in one that they lack
    rarity: float = 0.15  # the power of popularity by which that confidence falls

    def factors(self, data: Matrices) -> Factors:
        surplus = self.confidence * confidences(data, self.emphasis, self.rarity)
        return factorise(surplus, self.factor_ridge)


def tune(holdouts: Sequence[Holdout]) -> Tuning:
    """Climb one setting at a time from its default. The last two models are independent."""
    trials = [_Trial(holdout) for holdout in holdouts]

    def climb(tuning: Tuning, model: Callable[[_Trial, Tuning], float], *settings: str) -> Tuning:
        quality = cache(lambda tuning: sum(model(trial, tuning) for trial in trials))
        for setting in settings:
            tuning = _climb(tuning, setting, _GRIDS[setting], quality)
        return tuning

    walked = climb(Tuning(), _Trial.walk, "damping", "emphasis")
    climbs = (
        partial(climb, walked, _Trial.regression, "ridge"),
        partial(climb, walked, _Trial.factors, "factor_ridge", "confidence", "rarity"),
    )
    regressed, factored = in_parallel(lambda run: run(), climbs)
    return replace(factored, ridge=regressed.ridge)


class _Trial:
    """The NDCG of each model on one split."""

    def __init__(self, holdout: Holdout) -> None:
        self._data, self._users, self._wanted = holdout.seen, holdout.users, holdout.wanted
        self._walk = lru_cache(2)(partial(walk, holdout.seen))

    def walk(self, tuning: Tuning) -> float:
        return self._ndcg(self._best(self._walk(tuning.damping), tuning))

    def regression(self, tuning: Tuning) -> float:
        return self._ndcg(self._best(regression(self._data, tuning.ridge), tuning))

    def factors(self, tuning: Tuning) -> float:
        """Only on what the walk reaches, since every person by every app would be quadratic."""
        reached = self._best(self._walk(tuning.damping), tuning)
        model = tuning.factors(self._data)
        return self._ndcg(with_values(reached, model.at(self._users, reached)))

    def _best(self, model: csr_array, tuning: Tuning) -> csr_array:
        own = tastes(self._data, tuning.emphasis)[self._users]
        return top_product(own, model, _SCORED, excluded=self._data.owned[self._users])

    def _ndcg(self, scored: csr_array) -> float:
        hits = values_at(self._wanted, scored) > 0
        wanted = np.diff(self._wanted.indptr)
        return float(ndcg(row_numbers(scored), scored.data, hits, wanted).sum())


def _climb(
    tuning: Tuning, setting: str, grid: Sequence[float], quality: Callable[[Tuning], float]
) -> Tuning:
    """Step along the grid for as long as quality rises."""
    options = [replace(tuning, **{setting: value}) for value in grid]
    at = options.index(tuning)
    for step in (1, -1):
        while 0 <= at + step < len(grid) and quality(options[at + step]) > quality(options[at]):
            at += step
    return options[at]
