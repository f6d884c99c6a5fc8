"""The evidence for each pair of a person and an app, before it is weighted."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.categories import Affinity, Parts, Weights, category_shares
from recommender.affinity.matrices import Matrices
from recommender.affinity.pools import MIN_PEOPLE, Contacts, PlacePools, by_owner
from recommender.affinity.products import (
    Array,
    binary,
    look_up,
    product_at,
    row_maxima,
    row_numbers,
    scale_columns,
    scale_rows,
    shares,
    top_entries,
    top_product,
    with_values,
)
from recommender.ranking.neighbours import factors, regression, tastes, walk
from recommender.ranking.tuning import Tuning

# Each signal, and the contribution that it counts towards.
SIGNALS = {
    "regression": "similar_apps",
    "walk": "similar_apps",
    "factors": "similar_apps",
    "direct_contacts": "contacts",
    "circle": "contacts",
    "used_there": "places",
    "used_nearby": "places",
    "visitors": "places",
    "area": "places",
    "affinity": "categories",
}
NOMINEES = 100  # apps that each signal puts forward for a person
PLACE_APPS = 400
FULL_LIFT = 30  # brings a category's lift into the range of the other signals


@dataclass(frozen=True)
class Candidates:
    users: Array
    pairs: csr_array  # those users × the apps put forward for them
    values: Array  # SIGNALS × the entries of `pairs`
    affinity: Parts


def popularity(data: Matrices) -> Array:
    """People who have the app, if three do, plus less than one for its rank by downloads."""
    figure = data.apps["popularity"].fill_nan(0).fill_null(0)
    ranks = (figure.rank("min") - 1).to_numpy()
    people = data.user_counts * (data.user_counts >= MIN_PEOPLE)
    return np.asarray(people + ranks / max(len(ranks), 1))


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


class Signals:
    """Most signals are a product (people × sources) · (sources × apps) of capped sparse factors."""

    def __init__(self, data: Matrices, tuning: Tuning | None, weights: Weights) -> None:
        """Without `tuning` there is no item-to-item model, which people without apps cannot use."""
        self.data = data
        self.popularity = popularity(data)
        self.places = PlacePools.of(data)
        none = csr_array((len(data.apps), len(data.apps)), dtype=np.float32)
        self.tastes = tastes(data, tuning.emphasis if tuning else 0)
        self.regression = regression(data, tuning.ridge) if tuning else none
        self.walk = walk(data, tuning.damping) if tuning else none
        self._factors = tuning and factors(
            data, tuning.emphasis, tuning.factor_ridge, tuning.confidence
        )
        used_there = used_in(data, data.sightings)
        self.place_lists = (
            used_there,
            top_product(self.places.nearby, used_there, PLACE_APPS),
            app_shares(data, self.places.visitors),
            app_shares(data, self.places.area),
        )
        self._weights = weights
        self._contacts = Contacts(data)
        self._affinity = Affinity(data, self.places)
        self._used = scale_columns(binary(data.profiles), data.offered)
        self._lifts = scale_columns(shares(data.labels), 1 / (FULL_LIFT * category_shares(data)))
        appeal = (self.popularity + 1) * data.offered
        self._category_charts = top_entries(scale_rows(self._lifts, appeal).T.tocsr(), 2 * NOMINEES)
        self._chart = top_entries(csr_array(appeal[None]), 3 * NOMINEES)

    def candidates(self, users: Array) -> Candidates:
        """What any signal puts forward, less what the person has or dismissed, with all signals.

        An app is a candidate only for those who lack it, so the three who have it are others.
        """
        contacts = self._contacts.pools(users)
        parts = self._affinity.parts(users, contacts, self._weights)
        affinity = shares(parts.total())
        own, haunts = self.tastes[users], self.places.haunts[users]
        products = [
            (own, self.regression, 1),
            (shares(own), self.walk, 1),
            (contacts.direct, self._used, MIN_PEOPLE),
            (contacts.circle, self._used, MIN_PEOPLE),
            *((haunts, lists, 1) for lists in self.place_lists),
        ]
        everyone = csr_array(np.ones((len(users), 1), np.float32))
        nominators = [*products, (affinity, self._category_charts, 1), (everyone, self._chart, 1)]
        excluded = self.data.owned[users] + self.data.hidden[users]
        pairs: csr_array = sum(
            top_product(left, right, NOMINEES, support=support, excluded=excluded)
            for left, right, support in nominators
        )
        regressed, walked, *pooled = (
            product_at(left, right, pairs, support).values for left, right, support in products
        )
        rows = row_numbers(pairs)
        walked /= row_maxima(with_values(pairs, walked)).clip(min=1e-30)[rows]
        # Factors score every app, so they count only for those that three people already back.
        backed = walked + sum(pooled) > 0
        factored = self._factors.at(users, pairs) * backed if self._factors else walked
        liked = self.lifts(affinity, rows, pairs.indices).sum(axis=1)
        values = [regressed, walked, factored, *pooled, liked]
        return Candidates(users, binary(pairs), np.array(values).clip(min=0), parts)

    def lifts(self, affinity: csr_array, rows: Array, apps: Array) -> csr_array:
        """Pairs × the app's categories: the person's share of affinity over everybody's."""
        lifts = self._lifts[apps]
        liked = look_up(affinity, rows[row_numbers(lifts)], lifts.indices)
        return with_values(lifts, lifts.data * liked)
