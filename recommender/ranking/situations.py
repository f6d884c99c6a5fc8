"""For each place and each other context, the apps that are more at home there than elsewhere."""

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import (
    Array,
    relative,
    row_numbers,
    top_entries,
    values_at,
    with_values,
)
from recommender.context import LOCATION
from recommender.ranking.crowds import app_shares, used_in
from recommender.ranking.signals import Signals

APPS = 100
_DOUBT = 1  # a person added to both sides of a lift


def situations(signals: Signals) -> tuple[list[list[str]], csr_array]:
    """Keys and values, places first, and the strength from 0 to 1 of each app in them."""
    data = signals.data
    names = [[LOCATION, place] for place in data.places["id"]]
    pulls = [_place_pulls(signals)]
    for key, (values, uses) in data.contexts.items():
        names += [[key, value] for value in values]
        pulls.append(_context_pulls(data, uses))
    return names, top_entries(vstack(pulls, format="csr"), APPS)


def _place_pulls(signals: Signals) -> csr_array:
    """The lift is of an app's share among the place's people over its share among everybody."""
    data = signals.data
    pools = signals.places.widened()
    overall = data.user_counts / max(data.has_apps.sum(), 1)
    people = np.diff(pools.indptr)

    def pulls(present: csr_array) -> csr_array:
        size = people[row_numbers(present)]
        return _pulls(present, present.data * size, overall[present.indices] * size)

    return pulls(signals.place_lists["used_there"]).maximum(pulls(app_shares(data, pools)))


def _context_pulls(data: Matrices, uses: csr_array) -> csr_array:
    """The lift is of an app's use in a context over what that context has of all use.

    Each person has one vote for each of their apps, split among the contexts they use it in.
    """
    present = used_in(data, uses)
    owners = row_numbers(uses)
    votes = uses.data / uses.sum(axis=1)[owners]
    at = uses.indices, data.owned.indices[owners]
    tally = csr_array((votes, at), shape=present.shape)
    context_shares = tally.sum(axis=1) / max(tally.sum(), 1)
    expected = context_shares[row_numbers(present)] * tally.sum(axis=0)[present.indices]
    return _pulls(present, values_at(tally, present), expected)


def _pulls(present: csr_array, observed: Array, expected: Array) -> csr_array:
    """(1 − 1 / lift) · √(excess / the row's largest), where excess = observed − expected."""
    excess = (observed - expected).clip(min=0)
    excess[excess < 1e-3] = 0  # rounding
    surprise = with_values(present, excess / (observed + _DOUBT))
    return surprise * relative(with_values(present, excess)).sqrt()
