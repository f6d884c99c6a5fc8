"""Each person's best candidates, with the contributions and causes that explain them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.products import (
    Array,
    look_up,
    product_at,
    row_numbers,
    top_entries,
    with_values,
)
from recommender.parallel import in_parallel
from recommender.ranking.blend import KNOTS, curve
from recommender.ranking.ranker import LONGEST, NEWCOMERS, Scorer
from recommender.ranking.signals import Candidates, Signals
from recommender.ranking.tables import CAUSES, COLD, PARTS, SOURCES

SHORTEST = 40
BUDGET = 16_000_000  # candidates in all, at 52 bytes each
_BLOCK = 1000


class Shortlists(NamedTuple):
    """The first four fields have a row for each candidate, the rest one for each user."""

    apps: Array
    scores: Array
    parts: Array
    causes: Array
    sizes: Array
    sources: Array
    extremes: Array


def priors(signals: Signals, blend: Array) -> Array:
    """The contribution of popularity for each cohort, and then for strangers.

    Beside other signals it may be fitted next to nothing, which would leave risk alone to order a
    stranger's list. Their odds are in proportion to it.
    """
    popular, proportional = signals.relative_popularity, np.eye(len(KNOTS))[0]
    curves = [*blend[:, -1], proportional]
    return np.array([_exact(curve(popular, weights)) for weights in curves])


def shortlists(scorer: Scorer, neighbours: csr_array, listed: Array) -> Shortlists:
    """For the users in `listed`. Ends with a row of `parts` and `causes` for every top-up."""
    count = len(scorer.signals.data.users)
    maker = _Maker(scorer, neighbours, int(np.clip(BUDGET // max(count, 1), SHORTEST, LONGEST)))
    # Pages of zeros cost nothing until they are written, and this spares a second copy.
    room = len(listed) * (maker.length + NEWCOMERS) + 1
    apps, scores = np.zeros(room, np.int32), np.zeros(room, np.float32)
    parts, causes = np.zeros((room, len(PARTS)), np.float32), np.zeros((room, CAUSES), np.int32)
    sizes, sources = np.zeros(count, int), np.zeros(count, np.int8)
    extremes, end = np.zeros((count, 2), np.float32), 0
    blocks = np.array_split(listed, len(listed) // _BLOCK + 1)
    for users, block in zip(blocks, in_parallel(maker.block, blocks), strict=True):
        span = slice(end, end := end + len(block.apps))
        apps[span], scores[span], parts[span], causes[span] = block[:4]
        sizes[users], sources[users], extremes[users] = block[4:]
    causes[end] = -1
    return Shortlists(
        apps[:end], scores[:end], parts[: end + 1], causes[: end + 1], sizes, sources, extremes
    )


class _Maker:
    def __init__(self, scorer: Scorer, neighbours: csr_array, length: int) -> None:
        self.length = length
        self._scorer = scorer
        self._signals = scorer.signals
        self._neighbours = neighbours
        self._places = _favourites(scorer.signals)

    def block(self, users: Array) -> Shortlists:
        found, parts, floors = self._scorer.ranked(users, self.length)
        top, parts = found.pairs, _exact(parts)
        scores = parts.sum(axis=1)
        tops = floors.copy()
        np.maximum.at(tops, row_numbers(top), scores)
        causes, sources = self._causes(found, top), self._sources(found, top, parts)
        sizes, extremes = np.diff(top.indptr), np.c_[floors, tops]
        return Shortlists(top.indices, scores, parts[:, :-1], causes, sizes, sources, extremes)

    def _causes(self, found: Candidates, top: csr_array) -> Array:
        signals, users, rows = self._signals, found.users, row_numbers(top)
        apps = product_at(signals.tastes[users], self._neighbours, top).causes
        place = product_at(signals.places.haunts[users], self._places, top).causes[:, 0]
        strongest = top_entries(signals.lifts(found.affinity.total(), rows, top.indices), 1)
        liked = row_numbers(strongest)
        origins = [look_up(part, rows[liked], strongest.indices) for part in found.affinity]
        category = np.full(top.nnz, -1)
        category[liked] = len(origins) * strongest.indices + np.argmax(origins, axis=0)
        described = product_at(signals.tastes[users], signals.alike, top).causes[:, 0]
        return np.column_stack([apps, place, category, described])

    def _sources(self, found: Candidates, top: csr_array, parts: Array) -> Array:
        """Without apps of one's own: contacts or places, whichever gave the list more."""
        rows, affinity = row_numbers(top), found.affinity
        totals = {
            name: np.bincount(rows, column, len(found.users))
            for name, column in zip(PARTS, parts.T, strict=False)
        }
        through_contacts = affinity.contacts.sum(axis=1) / affinity.total().sum(axis=1).clip(1e-30)
        lead = (
            totals["contacts"]
            - totals["places"]
            + totals["categories"] * (2 * through_contacts - 1)
        )
        cold = np.where(lead > 0, SOURCES.index("contacts"), SOURCES.index("places"))
        warm = self._scorer.cohorts[found.users] != COLD
        return np.where(warm, SOURCES.index("personal"), cold).astype(np.int8)


def _favourites(signals: Signals) -> csr_array:
    """Places × the apps that are more common among their people than among everybody."""
    data, lists = signals.data, signals.place_lists
    there = lists["used_there"].maximum(lists["visitors"])
    overall = data.user_counts[there.indices] / max(data.has_apps.sum(), 1)
    return with_values(there, (there.data - overall).clip(min=0) * (there.data > 1.01 * overall))


def _exact(values: Array) -> Array:
    """Multiples of 2⁻¹⁶, whose sums below 256 are exact in single precision."""
    return np.asarray(np.round(values * 2**16) / 2**16, np.float32)
