"""U = A + w_place · UL·L + w_contact · IU·A, and its weights."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.pools import ContactPools, Contacts, PlacePools
from recommender.affinity.products import (
    Array,
    binary,
    row_numbers,
    scale_columns,
    shares,
    top_entries,
    top_product,
    values_at,
    with_values,
)
from recommender.evaluation.holdout import Holdout
from recommender.privacy import MIN_PEOPLE

CATEGORIES = 40  # kept for each person or place
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Weights:
    place: float = 0.5
    contact: float = 0.5


class Parts(NamedTuple):
    """Users × categories. They add up to U."""

    own: csr_array
    places: csr_array
    contacts: csr_array

    def total(self) -> csr_array:
        return (self.own + self.places + self.contacts).sorted_indices()


class Affinity:
    """Each factor is normalised by row, so that a heavy caller counts no more than a quiet one."""

    def __init__(self, data: Matrices, places: PlacePools) -> None:
        labels = shares(data.labels)
        self._own = shares(top_product(data.profiles, labels, CATEGORIES))
        # What others see of a person leaves out rare apps, whose category would give them away.
        common = scale_columns(data.profiles, data.user_counts >= MIN_PEOPLE)
        self._shared = shares(top_product(common, labels, CATEGORIES))
        self._has_apps = data.has_apps
        self._haunts = places.haunts
        pools = places.widened()
        self._sizes = np.diff(pools.indptr)
        self._totals = top_product(pools, self._shared, CATEGORIES, support=MIN_PEOPLE)
        spare = top_product(pools, self._shared, CATEGORIES, support=MIN_PEOPLE + 1)
        self._spare = binary(spare * self._totals)  # still pooled if one holder is left out

    def parts(self, users: Array, contacts: ContactPools, weights: Weights) -> Parts:
        # The circle fills in where direct contacts are too few to agree on a category.
        pool = shares(contacts.direct + contacts.circle)
        called = top_product(pool, self._shared, CATEGORIES, support=MIN_PEOPLE)
        return Parts(
            self._own[users], weights.place * self._places(users), weights.contact * called
        )

    def _places(self, users: Array) -> csr_array:
        """UL·L, with each person taken out of the pools of their own places."""
        haunts, shared = self._haunts[users], self._shared[users]
        others = self._sizes[haunts.indices] - self._has_apps[users][row_numbers(haunts)]
        haunts = with_values(haunts, haunts.data / others.clip(min=1))
        bare = self._totals - self._totals * self._spare
        own = shared * (haunts @ self._spare) + binary(shared) * (haunts @ bare)
        rest = haunts @ self._totals - own
        return top_entries(with_values(rest, rest.data * (rest.data > _ROUNDING)), CATEGORIES)


def category_shares(data: Matrices) -> Array:
    """Each category's share of everybody's apps, with one more app added to each."""
    counts = data.user_counts @ shares(data.labels) + 1
    return np.asarray(counts / counts.sum())


def fit_weights(holdout: Holdout) -> Weights:
    """The weights under which the categories of held-out apps are most likely.

    P(category | person) ∝ U + b · the category's overall share. A normal prior on the logarithms
    of w_place, w_contact and b keeps the defaults where there is little to go by.
    """
    data, users = holdout.seen, holdout.users
    wanted = shares(holdout.wanted @ shares(data.labels))
    if not wanted.nnz:
        return Weights()
    affinity = Affinity(data, PlacePools.of(data))
    parts = affinity.parts(users, Contacts(data).pools(users), Weights(1, 1))
    rows, columns = row_numbers(wanted), wanted.indices
    values = np.array(
        [*(values_at(part, wanted) for part in parts), category_shares(data)[columns]]
    )
    masses = np.array([*(part.sum(axis=1)[rows] for part in parts), np.ones(len(rows))])
    prior = np.log([Weights.place, Weights.contact, 0.5])

    def loss(logs: Array) -> tuple[float, Array]:
        weights = np.exp(np.r_[0, logs])
        value, mass = weights @ values, weights @ masses
        slope = weights * ((masses / mass - values / value) @ wanted.data)
        drift = logs - prior
        return np.log(mass / value) @ wanted.data + drift @ drift, slope[1:] + 2 * drift

    place, contact, _ = np.exp(minimize(loss, prior, jac=True, method="L-BFGS-B").x)
    return Weights(round(float(place), 4), round(float(contact), 4))
