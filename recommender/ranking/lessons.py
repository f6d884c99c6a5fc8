"""What the rankers learn from: lists of candidates, and which of them people really had."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender.affinity.products import Array
from recommender.evaluation.holdout import ndcg


@dataclass(frozen=True)
class Lessons:
    rows: Array  # by candidate, ascending: its list
    hits: Array  # by candidate
    values: Array  # what is known × candidates
    users: Array  # by list, as are the rest
    wanted: Array  # how many apps were hidden
    cohorts: Array

    @staticmethod
    def joined(parts: Sequence[Lessons]) -> Lessons:
        firsts = np.cumsum([0, *(len(part.users) for part in parts[:-1])])
        return Lessons(
            np.hstack([part.rows + first for part, first in zip(parts, firsts, strict=True)]),
            *(
                np.hstack([getattr(part, name) for part in parts])
                for name in ("hits", "values", "users", "wanted", "cohorts")
            ),
        )

    def instructive(self) -> Array:
        """The lists that hold a hidden app."""
        return np.bincount(self.rows, self.hits, len(self.users)) > 0

    def surprise(self, scores: Array) -> Array:
        """By list: the mean of −log softmax(scores) over its hidden apps that are candidates."""
        _, starts, sizes = np.unique(self.rows, return_index=True, return_counts=True)
        losses = -np.log(softmax(scores, starts, sizes)[self.hits].clip(min=1e-30))
        rows, lists = self.rows[self.hits], len(self.users)
        return np.asarray(np.bincount(rows, losses, lists) / np.bincount(rows, None, lists).clip(1))

    def ndcg(self, scores: Array) -> Array:
        return ndcg(self.rows, scores, self.hits, self.wanted)


def softmax(scores: Array, starts: Array, sizes: Array) -> Array:
    """Within each run of `scores`."""
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
    return np.asarray(odds / np.repeat(np.add.reduceat(odds, starts), sizes))
