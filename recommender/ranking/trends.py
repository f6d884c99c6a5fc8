"""The apps that people have lately taken up faster than they used to."""

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import (
    Array,
    product_at,
    row_numbers,
    top_entries,
    top_product,
    with_values,
)
from recommender.privacy import MIN_PEOPLE

RECENT_DAYS, PAST_DAYS = 7, 28
OVERALL, LOCAL = 2000, 100  # apps kept for everybody, and for a place
_DAY = 86_400e6


def trends(data: Matrices, places: csr_array) -> csr_array:
    """The pools in `places`, then everybody × apps: (recent − expected) / √(expected + 1).

    An app is expected to have the share of the pool's recent take-ups that it had before.
    """
    everybody = csr_array(np.ones((1, len(data.users)), np.float32))
    recent, past = _take_ups(data)
    found = []
    for pools, size in (places, LOCAL), (everybody, OVERALL):
        now = top_product(pools, recent, 5 * size, support=MIN_PEOPLE)
        pace = pools @ recent.sum(axis=1) / (pools @ past.sum(axis=1)).clip(min=1)
        expected = product_at(pools, past, now).values * pace[row_numbers(now)]
        excess = with_values(now, (now.data - expected) / np.sqrt(expected + 1))
        found.append(top_entries(excess, size))
    return vstack(found, format="csr")


def rising(data: Matrices) -> Array:
    """The share of each app's people who took it up in the last week."""
    return np.asarray(_take_ups(data)[0].sum(axis=0) / (data.user_counts + 2))


def _take_ups(data: Matrices) -> tuple[csr_array, csr_array]:
    """Users × apps, in the last week and in the four before it.

    Time is counted back from the third latest take-up, so that the same data gives the same
    trends on any day, and one wrong clock does not empty them.
    """
    dated = np.sort(data.since[np.isfinite(data.since)])[-MIN_PEOPLE:]
    days = ((dated[0] if len(dated) else 0) - data.since) / _DAY
    recent = days < RECENT_DAYS
    past = ~recent & (days < RECENT_DAYS + PAST_DAYS)
    return with_values(data.owned, recent), with_values(data.owned, past)
