"""From the experts' scores to an answer: a category, its parent alone, or none."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import softmax

from recommender.classification.calibration import Calibration, Doubles
from recommender.classification.examples import Examples
from recommender.classification.stacking import fit_blend
from recommender.text.meanings import Floats

_DOUBTFUL_CHILD = 0.5
_SURE_PARENT = 0.7


@dataclass(frozen=True)
class _Stance:
    caution: float  # against moving the first weights and curve
    curve: tuple[float, float]
    least_score: float  # for any answer: among few categories, chance alone looks confident
    least_confidence: float


_OWN_CATEGORIES = _Stance(2, (0, 0), -np.inf, 0)
# A taxonomy's first labels are corrections: the very apps on which it was wrong. Its curve was
# set on real catalogues, since there may be no label to fit one to.
_TAXONOMY = _Stance(100, (-0.6, 0.25), 2.5, 0.3)


class Judge:
    def __init__(
        self, examples: Examples, scores: Floats, labels: NDArray[np.intp], trust: Doubles
    ) -> None:
        """Fitted to held-out `scores`: apps by categories by opinions, the log prior first."""
        self._examples = examples
        self._stance = stance = _TAXONOMY if examples.described else _OWN_CATEGORIES
        self._weights = fit_blend(scores, labels, trust, stance.caution)
        chances, members = softmax(scores @ self._weights, axis=1), examples.membership
        first = (np.array(stance.curve, float), stance.caution / 2)
        self._child = Calibration.fit(chances, labels, *first)
        self._parent = Calibration.fit(chances @ members, members.argmax(axis=1)[labels], *first)

    def decide(self, scores: Floats) -> pl.DataFrame:
        """(category, confidence). The category is null where a guess would be made up."""
        examples, chances = self._examples, softmax(scores @ self._weights, axis=1)
        by_family = chances @ examples.membership
        child = examples.coverage * self._child.confidence(chances)
        parent = examples.coverage * self._parent.confidence(by_family)
        back_off = (child < _DOUBTFUL_CHILD) & (parent >= _SURE_PARENT)
        confidence = np.where(back_off, parent, child)
        category = examples.families.gather(by_family.argmax(axis=1)).zip_with(
            pl.Series(back_off), examples.names.gather(chances.argmax(axis=1))
        )
        evidence = (scores[:, :, 1:] @ self._weights[1:]).max(axis=1)
        stance = self._stance
        answered = (evidence >= stance.least_score) & (confidence >= stance.least_confidence)
        return pl.select(
            category=pl.when(pl.Series(answered)).then(category),
            confidence=pl.Series(confidence).round(4),
        )
