"""The evidence for each pair of a person and an app, before it is weighted."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.categories import Affinity, Parts, Weights, category_shares
from recommender.affinity.matrices import Matrices
from recommender.affinity.pools import ContactPools, Contacts, PlacePools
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
from recommender.affinity.texts import LEAST_COSINE
from recommender.privacy import MIN_PEOPLE
from recommender.ranking.crowds import PLACE_APPS, app_shares, regions, used_in
from recommender.ranking.neighbours import regression, tastes, walk
from recommender.ranking.tuning import Tuning
from recommender.segments.clusters import memberships

# Each signal, and the contribution that it counts towards.
SIGNALS = {
    "regression": "similar_apps",
    "walk": "similar_apps",
    "latest": "similar_apps",
    "factors": "similar_apps",
    "direct_contacts": "contacts",
    "circle": "contacts",
    "used_there": "places",
    "used_nearby": "places",
    "visitors": "places",
    "area": "places",
    "region": "places",
    "affinity": "categories",
    "segment": "segment",
    "text": "text",
    "newcomer": "text",
}
NOMINEES = 100  # apps that each signal puts forward for a person
LATEST = 3  # apps, which stand for what a person is after now
FULL_LIFT = 30  # brings a category's lift into the range of the other signals
_POOLED = ("contacts", "places")
_FULL_REFUSAL = 10  # fruitless impressions, which say as much as a dismissal


@dataclass(frozen=True)
class Settings:
    tuning: Tuning
    weights: Weights
    segments: int


@dataclass(frozen=True)
class Candidates:
    users: Array
    pairs: csr_array  # those users × the apps put forward for them
    values: Array  # SIGNALS, then popularity × the entries of `pairs`
    affinity: Parts
    contacts: ContactPools

    def only(self, kept: Array) -> Candidates:
        return replace(self, pairs=with_values(self.pairs, kept), values=self.values[:, kept])

    def signal(self, name: str) -> Array:
        return np.asarray(self.values[[*SIGNALS].index(name)])


def popularity(data: Matrices) -> Array:
    """People who have the app, if three do, plus less than one for its rank by downloads.

    Where three have dismissed or ignored it, that is scaled by the share who took it.
    """
    ranks = (data.downloads.rank("min") - 1).to_numpy()
    people = data.user_counts * (data.user_counts >= MIN_PEOPLE)
    refusals = binary(data.dismissed).maximum((data.ignored / _FULL_REFUSAL).minimum(1))
    against = refusals.sum(axis=0) * (binary(refusals).sum(axis=0) >= MIN_PEOPLE)
    return np.asarray((people + ranks / max(len(ranks), 1)) * (people + 1) / (people + 1 + against))


def described_alike(data: Matrices) -> csr_array:
    """Apps × apps on offer. Like words count half between apps of different categories."""
    alike, labels = scale_columns(data.texts.alike, data.offered), data.labels
    rows, labelled = row_numbers(alike), np.diff(labels.indptr) > 0
    agree = (labels[rows] * labels[alike.indices]).sum(axis=1) > 0
    cosines = alike.data / (1 + (labelled[rows] & labelled[alike.indices] & ~agree))
    return with_values(alike, cosines * (cosines >= LEAST_COSINE))


def latest_apps(data: Matrices) -> csr_array:
    """Users × the apps that they took up last, if their times tell any apart."""
    dated = np.isfinite(data.since)
    order = np.unique(np.where(dated, data.since, -np.inf), return_inverse=True)[1]
    return shares(binary(top_entries(with_values(data.owned, order * dated), LATEST)))


class Signals:
    """Most signals are a product (people × sources) · (sources × apps) of capped sparse factors."""

    def __init__(self, data: Matrices, settings: Settings) -> None:
        tuning = settings.tuning
        self.data, self.tuning = data, tuning
        self.popularity = popularity(data)
        self.relative_popularity = (self.popularity / self.popularity.max(initial=1)).astype("f4")
        self.places = PlacePools.of(data)
        self.tastes = tastes(data, tuning.emphasis)
        self.regression = regression(data, tuning.ridge)
        self.walk = walk(data, tuning.damping)
        self.factors = tuning.factors(data)
        self.contacts = Contacts(data)
        self.used = scale_columns(binary(data.profiles), data.offered)
        self.alike = described_alike(data)
        used_there = used_in(data, data.sightings)
        self.place_lists = {
            "used_there": used_there,
            "used_nearby": top_product(self.places.nearby, used_there, PLACE_APPS),
            "visitors": app_shares(data, self.places.visitors),
            "area": app_shares(data, self.places.area),
        }
        self.regions = regions(data, self.places.haunts)
        segments = memberships(data, settings.segments)
        described = self.alike * self.alike
        self._products = {
            "regression": (self.tastes, self.regression),
            "walk": (shares(self.tastes), self.walk),
            "latest": (latest_apps(data), self.walk),
            **{name: (self.places.haunts, lists) for name, lists in self.place_lists.items()},
            "region": (self.regions, self._shares_among(self.regions)),
            "segment": (segments, self._shares_among(segments)),
            "text": (self.tastes, described),
            "newcomer": (self.tastes, scale_columns(described, data.user_counts < MIN_PEOPLE)),
        }
        self._weights = settings.weights
        self._affinity = Affinity(data, self.places)
        self._lifts = scale_columns(shares(data.labels), 1 / (FULL_LIFT * category_shares(data)))
        appeal = (self.popularity + 1) * data.offered
        self._category_charts = top_entries(scale_rows(self._lifts, appeal).T.tocsr(), 2 * NOMINEES)
        self._chart = top_entries(csr_array(appeal[None]), 3 * NOMINEES)

    def candidates(self, users: Array) -> Candidates:
        """What any signal puts forward, less what the person has or dismissed, with all signals.

        An app is a candidate only for those who lack it, so the three who have it are others.
        """
        contacts = self.contacts.pools(users)
        parts = self._affinity.parts(users, contacts, self._weights)
        affinity = shares(parts.total())
        products = {name: (left[users], right, 1) for name, (left, right) in self._products.items()}
        products["direct_contacts"] = contacts.direct, self.used, MIN_PEOPLE
        products["circle"] = contacts.circle, self.used, MIN_PEOPLE
        everyone = csr_array(np.ones((len(users), 1), np.float32))
        charts = (affinity, self._category_charts, 1), (everyone, self._chart, 1)
        excluded = self.data.owned[users] + self.data.hidden[users]
        pairs = binary(
            sum(
                top_product(left, right, NOMINEES, support=support, excluded=excluded)
                for left, right, support in (*products.values(), *charts)
            )
        )
        values = {
            name: product_at(left, right, pairs, support).values
            for name, (left, right, support) in products.items()
        }
        for name in ("walk", "latest"):
            values[name] = over_best(pairs, values[name])
        # Factors score every app, so they count only for those that three people already back.
        backed = values["walk"] + sum(values[n] for n in products if SIGNALS[n] in _POOLED) > 0
        values["factors"] = self.factors.at(users, pairs) * backed
        values["affinity"] = self.lifts(affinity, row_numbers(pairs), pairs.indices).sum(axis=1)
        rows = [*(values[name] for name in SIGNALS), self.relative_popularity[pairs.indices]]
        return Candidates(users, pairs, np.array(rows, np.float32).clip(min=0), parts, contacts)

    def lifts(self, affinity: csr_array, rows: Array, apps: Array) -> csr_array:
        """Pairs × the app's categories: the person's share of affinity over everybody's."""
        lifts = self._lifts[apps]
        liked = look_up(affinity, rows[row_numbers(lifts)], lifts.indices)
        return with_values(lifts, lifts.data * liked)

    def _shares_among(self, members: csr_array) -> csr_array:
        return app_shares(self.data, binary(scale_rows(members, self.data.has_apps).T.tocsr()))


def over_best(pairs: csr_array, values: Array) -> Array:
    """Each pair's value over the largest in its row."""
    return np.asarray(
        values / row_maxima(with_values(pairs, values)).clip(min=1e-30)[row_numbers(pairs)]
    )
