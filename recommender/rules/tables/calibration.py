"""Confidence that allows for a rule's having been picked, from many, for how well it fits."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from recommender.rules.tables.cases import Cases, Draft
from recommender.rules.tables.folds import FEWEST, inner_folds
from recommender.rules.tables.table import Array

_FOLDS = 3
_IMAGINED = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_BLENDS = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 0.95)
_SLACK = 0.5  # one standard error, in the log likelihood


class Doubt(NamedTuple):
    """How far a rule's counts are discounted. It never changes the rule's class."""

    imagined: float = 1  # cases added, split as the classes are
    blend: float = 0  # the weight of an even split

    def shares(self, counts: Array, prior: Array, labels: Array) -> Array:
        """Rules by classes, as `counts` is."""
        shares = (counts + self.imagined * prior) / (counts.sum(axis=1)[:, None] + self.imagined)
        shares = (1 - self.blend) * shares + self.blend / counts.shape[1]
        beaten = np.flatnonzero(shares.argmax(axis=1) != labels)
        shares[beaten, labels[beaten]] = shares[beaten].max(axis=1) + 1e-6
        shares[beaten] /= shares[beaten].sum(axis=1)[:, None]
        return np.asarray(shares)


def measure_doubt(draft: Callable[[Cases], list[Draft]], cases: Cases, seed: int) -> Doubt:
    """The least doubt that explains how the method's rules do on rows held out from it."""
    if len(cases) < FEWEST or not cases.calibrated:
        return Doubt()
    found: list[tuple[list[int], list[int]]] = []
    for train, test in inner_folds(cases, _FOLDS, np.random.default_rng(seed)):
        drafts = draft(train)
        found += zip(_decided(drafts, train), _decided(drafts, test), strict=True)
    counts, held = np.array(found).transpose(1, 0, 2)
    rules, labels = np.arange(len(counts)), (counts + cases.prior).argmax(axis=1)
    right = held[rules, labels]
    wrong = held.sum(axis=1) - right

    def misfit(doubt: Doubt) -> float:
        claimed = doubt.shares(counts, cases.prior, labels)[rules, labels].clip(1e-9, 1 - 1e-9)
        return float(-right @ np.log(claimed) - wrong @ np.log1p(-claimed))

    misfits = {Doubt(*pair): misfit(Doubt(*pair)) for pair in product(_IMAGINED, _BLENDS)}
    best = min(misfits, key=misfits.__getitem__)
    return Doubt() if misfits[Doubt()] <= misfits[best] + _SLACK else best


def _decided(drafts: list[Draft], cases: Cases) -> Iterator[list[int]]:
    left = cases.everyone
    for draft in drafts:
        cover = cases.cover(draft.terms)
        yield cases.tally(cover & left)
        left &= ~cover
