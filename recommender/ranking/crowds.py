"""What groups of people have and use: at a place, in a context, in a region."""

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.pools import by_owner
from recommender.affinity.products import (
    binary,
    row_maxima,
    scale_columns,
    scale_rows,
    shares,
    top_product,
)
from recommender.privacy import MIN_PEOPLE

PLACE_APPS = 400
NESTED = 0.9  # of a place's people must agree on a context, for it to count as a region


def app_shares(data: Matrices, pools: csr_array) -> csr_array:
    """Pools × apps: the share of the pool that has the app, where at least three do."""
    used = scale_columns(binary(data.profiles), data.offered)
    return top_product(shares(pools), used, PLACE_APPS, support=MIN_PEOPLE)


def used_in(data: Matrices, uses: csr_array) -> csr_array:
    """Contexts × apps: of those who use any app there, the share who use this one, if three do.

    `uses` is the entries of `data.owned` × contexts.
    """
    size = data.owned.nnz
    entries = data.offered[data.owned.indices], data.owned.indices, np.arange(size + 1)
    apps = csr_array(entries, shape=(size, len(data.apps)), dtype=np.float32)
    people = binary(by_owner(data) @ uses).sum(axis=0)
    seen = scale_rows(binary(uses).T.tocsr(), 1 / people.clip(min=1))
    return top_product(seen, apps, PLACE_APPS, support=MIN_PEOPLE)


def regions(data: Matrices, haunts: csr_array) -> csr_array:
    """Users × regions. A region is the value of a context that places lie in, such as a country.

    It stands in for coordinates, by which a quiet place would be widened. A person's regions are
    those in which they use apps, or else those of their places.
    """
    owners = by_owner(data)
    present = shares(owners @ binary(data.sightings)).T.tocsr()
    busy = np.diff(present.indptr) >= MIN_PEOPLE
    for _, uses in sorted(data.contexts.values(), key=lambda context: -len(context.values)):
        own = shares(owners @ shares(uses))
        tally = present @ own
        agreed, whole = row_maxima(tally)[busy].sum(), tally.sum(axis=1)[busy].sum()
        everywhere = (busy @ tally).max(initial=0)  # a context that never varies says nothing
        if agreed > NESTED * whole > everywhere:
            return own + scale_rows(haunts @ shares(tally), np.diff(own.indptr) == 0)
    return csr_array((len(data.users), 0), dtype=np.float32)
