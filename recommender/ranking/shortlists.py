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
    values_at,
    with_values,
)
from recommender.ranking.blend import (
    KNOTS,
    Blend,
    cohorts,
    contributions,
    curve,
    relative_popularity,
)
from recommender.ranking.signals import SIGNALS, Candidates, Signals
from recommender.ranking.tables import COLD, PARTS, SOURCES

LONGEST, SHORTEST = 150, 40
BUDGET = 20_000_000  # candidates in all, at 40 bytes each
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


def priors(signals: Signals, blend: Blend) -> Array:
    """The contribution of popularity for each cohort, and then for strangers.

    Beside other signals it may be fitted next to nothing, which would leave risk alone to order a
    stranger's list. Their odds are in proportion to it.
    """
    popular, proportional = relative_popularity(signals.popularity), np.eye(len(KNOTS))[0]
    curves = [*blend.weights[:, -1], proportional]
    return np.array([_exact(curve(popular, weights)) for weights in curves])


def shortlists(signals: Signals, blend: Blend, neighbours: csr_array) -> Shortlists:
    """Ends with one more row of `parts` and `causes`, which stands for every top-up."""
    count = len(signals.data.users)
    length = int(np.clip(BUDGET // max(count, 1), SHORTEST, LONGEST))
    maker = _Maker(signals, blend, neighbours, length)
    # Pages of zeros cost nothing until they are written, and this spares a second copy.
    room = count * length + 1
    apps, scores = np.zeros(room, np.int32), np.zeros(room, np.float32)
    parts, causes = np.zeros((room, len(PARTS)), np.float32), np.zeros((room, 4), np.int32)
    end, by_user = 0, []
    for users in np.array_split(np.arange(count), count // _BLOCK + 1):
        block = maker.block(users)
        span = slice(end, end := end + len(block.apps))
        apps[span], scores[span], parts[span], causes[span] = block[:4]
        by_user.append(block[4:])
    causes[end] = -1
    per_user = (np.concatenate(column) for column in zip(*by_user, strict=True))
    return Shortlists(apps[:end], scores[:end], parts[: end + 1], causes[: end + 1], *per_user)


class _Maker:
    def __init__(self, signals: Signals, blend: Blend, neighbours: csr_array, length: int) -> None:
        self._signals = signals
        self._weights = blend.weights
        self._neighbours = neighbours
        self._length = length
        self._cohorts = cohorts(signals.data)
        self._priors = priors(signals, blend)
        self._places = sum(signals.place_lists)

    def block(self, users: Array) -> Shortlists:
        found = self._signals.candidates(users)
        rows = row_numbers(found.pairs)
        cohort = self._cohorts[users][rows]
        parts = self._parts(found, cohort)
        personal = parts.sum(axis=1)
        scores = personal + self._priors[cohort, found.pairs.indices]
        # Somebody of whom no signal says anything is served like a stranger, and stores nothing.
        known = np.bincount(rows, personal, len(users)) > 0
        top = top_entries(with_values(found.pairs, scores * known[rows]), self._length)
        kept = values_at(top, found.pairs) > 0
        extremes = np.full((len(users), 2), (np.inf, 0), np.float32)
        np.minimum.at(extremes[:, 0], rows[kept], top.data)
        np.maximum.at(extremes[:, 1], rows[kept], top.data)
        parts = parts[kept]
        causes, sources = self._causes(found, top), self._sources(found, top, parts)
        sizes = np.diff(top.indptr)
        return Shortlists(top.indices, top.data, parts, causes, sizes, sources, extremes)

    def _parts(self, found: Candidates, cohort: Array) -> Array:
        parts = np.zeros((len(cohort), len(PARTS)), np.float32)
        amounts = contributions(found.values, cohort, self._weights)
        for part, amount in zip(SIGNALS.values(), amounts, strict=True):
            parts[:, PARTS.index(part)] += amount
        return _exact(parts)

    def _causes(self, found: Candidates, top: csr_array) -> Array:
        signals, users, rows = self._signals, found.users, row_numbers(top)
        apps = product_at(signals.tastes[users], self._neighbours, top).causes
        place = product_at(signals.places.haunts[users], self._places, top).causes[:, 0]
        strongest = top_entries(signals.lifts(found.affinity.total(), rows, top.indices), 1)
        liked = row_numbers(strongest)
        origins = [look_up(part, rows[liked], strongest.indices) for part in found.affinity]
        category = np.full(top.nnz, -1)
        category[liked] = len(origins) * strongest.indices + np.argmax(origins, axis=0)
        return np.column_stack([apps, place, category])

    def _sources(self, found: Candidates, top: csr_array, parts: Array) -> Array:
        """Without apps of one's own: contacts or places, whichever gave the list more."""
        rows, affinity = row_numbers(top), found.affinity
        totals = {
            name: np.bincount(rows, column, len(found.users))
            for name, column in zip(PARTS, parts.T, strict=True)
        }
        through_contacts = affinity.contacts.sum(axis=1) / affinity.total().sum(axis=1).clip(1e-30)
        lead = (
            totals["contacts"]
            - totals["places"]
            + totals["categories"] * (2 * through_contacts - 1)
        )
        cold = np.where(lead > 0, SOURCES.index("contacts"), SOURCES.index("places"))
        warm = self._cohorts[found.users] != COLD
        return np.where(warm, SOURCES.index("personal"), cold).astype(np.int8)


def _exact(values: Array) -> Array:
    """Multiples of 2⁻¹⁶, whose sums below 256 are exact in single precision."""
    return np.asarray(np.round(values * 2**16) / 2**16, np.float32)
