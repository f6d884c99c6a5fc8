"""Two stages: the blend shortlists each person's candidates, and the network reorders them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.affinity.products import Array, row_numbers, top_entries, values_at, with_values
from recommender.evaluation.holdout import places
from recommender.ranking.blend import cohorts, contributions
from recommender.ranking.features import Features
from recommender.ranking.network import Network
from recommender.ranking.signals import SIGNALS, Candidates, Settings, Signals
from recommender.ranking.tables import PARTS

LONGEST = 150
KEPT = 0.5  # of the blend's score, to which the network adds its own
NEWCOMERS = 5  # little-used apps that keep a place on the shortlist by their description
DEBUT = 6  # the place given to a new app
CLOSE = 0.03  # the least `newcomer` signal that earns it
LONG_TAIL = 0.1  # of the catalogue
_GROUPS = [*(PARTS.index(part) for part in SIGNALS.values()), len(PARTS)]


@dataclass(frozen=True)
class Ranker:
    settings: Settings
    blend: Array
    network: Network | None = None  # none where the data is too thin for it to help


class Shortlist(NamedTuple):
    found: Candidates
    parts: Array  # candidates × PARTS, then popularity
    floors: Array  # by user: the blend's lowest score that won a place


class Scorer:
    """A ranker at work on one set of data."""

    def __init__(self, signals: Signals, ranker: Ranker) -> None:
        self.signals = signals
        self.cohorts = cohorts(signals.data)
        self._ranker = ranker
        self._features = Features(signals) if ranker.network else None

    def shortlist(self, found: Candidates, length: int = LONGEST) -> Shortlist:
        """Somebody of whom no signal says anything gets none, and is served like a stranger."""
        pairs, rows = found.pairs, row_numbers(found.pairs)
        parts = np.zeros((len(PARTS) + 1, pairs.nnz), np.float32)
        amounts = contributions(found.values, self.cohorts[found.users][rows], self._ranker.blend)
        for group, amount in zip(_GROUPS, amounts, strict=True):
            parts[group] += amount
        known = np.bincount(rows, parts[:-1].sum(axis=0), len(found.users)) > 0
        best = top_entries(with_values(pairs, parts.sum(axis=0) * known[rows]), length)
        floors = np.full(len(found.users), np.inf, np.float32)
        np.minimum.at(floors, row_numbers(best), best.data)
        newcomers = top_entries(with_values(pairs, found.signal("newcomer")), NEWCOMERS)
        kept = values_at(best + newcomers, pairs) > 0
        return Shortlist(found.only(kept), parts[:, kept].T, floors)

    def ranked(self, users: Array, length: int = LONGEST) -> Shortlist:
        short = self.shortlist(self.signals.candidates(users), length)
        if self._ranker.network and self._features:
            corrections = self._ranker.network.contributions(*self._features.of(short.found))
            corrections -= (1 - KEPT) * short.parts
            # The network is fitted to differences within a list. Its level must stay the blend's,
            # beside which top-ups are scored.
            rows = row_numbers(short.found.pairs)
            level = np.bincount(rows, corrections.sum(axis=1)) / np.bincount(rows).clip(min=1)
            corrections[:, -1] -= level[rows]
            short.parts[:] += corrections
        short.parts[:, PARTS.index("text")] += self._debuts(short)
        return short

    def _debuts(self, short: Shortlist) -> Array:
        """What lifts each person's best match among the apps that nobody has onto their first page.

        No model can learn that a new app is wanted until somebody has seen it. But where
        much of the catalogue is unused, that is no sign of being new, and the splits hold enough
        such apps to learn from.
        """
        data = self.signals.data
        unused = (data.user_counts == 0) & data.offered
        unused &= unused.sum() <= LONG_TAIL * data.offered.sum()
        pairs, scores = short.found.pairs, short.parts.sum(axis=1)
        match = short.found.signal("newcomer") * unused[pairs.indices]
        chosen = values_at(top_entries(with_values(pairs, match * (match >= CLOSE)), 1), pairs) > 0
        rows, bars = row_numbers(pairs), np.full(pairs.shape[0], -np.inf)
        at = places(rows, scores) == DEBUT - 1
        bars[rows[at]] = scores[at] + 0.01
        return np.asarray((bars[rows] - scores).clip(min=0) * chosen)
