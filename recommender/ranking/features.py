"""A closer look at each shortlisted pair, for the network.

What counts towards a contribution is zero unless one of that contribution's signals speaks for
the app, so the rule of three people holds here as it does for them.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from recommender.affinity.pools import by_owner, levelled
from recommender.affinity.products import (
    Array,
    binary,
    dots_at,
    identity,
    look_up,
    product_at,
    row_numbers,
    scale_columns,
    scale_rows,
    shares,
    top_entries,
    top_product,
    unit_rows,
    with_values,
)
from recommender.privacy import MIN_PEOPLE
from recommender.ranking.neighbours import cosines, shared_apps, tastes
from recommender.ranking.signals import SIGNALS, Candidates, Signals, over_best
from recommender.ranking.tables import PARTS
from recommender.ranking.ties import Ties
from recommender.ranking.trends import rising

_RANKS = (8, 24, 64)
_PEERS = 200
_WITNESSES = 500  # of each app, among whom a person's peers are sought
_PANEL = 5000  # people, likewise, by their factors
_FLOWS = 50
_DOUBT = 20  # people


class Features:
    def __init__(self, signals: Signals) -> None:
        data = signals.data
        self._signals = signals
        self._has = has = binary(data.profiles)
        self._counts = counts = data.user_counts.clip(min=1)
        self._sizes = np.diff(has.indptr)
        shared = scale_columns(signals.tastes, shared_apps(data))
        self._smooth = scale_columns(scale_rows(shared, self._sizes.clip(1) ** -0.5), counts**-0.5)
        self._spectrum = randomized_svd(self._smooth, _RANKS[-1], n_iter=3, random_state=0)[2].T
        self._rare = unit_rows(scale_columns(shared, counts**-0.25))
        self._witnesses = top_entries(self._rare.T.tocsr(), _WITNESSES)
        self._people, self._apps = (_unit(side) for side in signals.factors)
        self._panel = np.sort(np.random.default_rng(0).permutation(len(data.users))[:_PANEL])
        self._ties = Ties(data, signals.tuning)
        self._cosines = cosines(data)
        self._keen, self._keenest = tastes(data, 2), shares(tastes(data, 4))
        self._links = shares(binary(signals.contacts.direct))
        self._homes = shares(data.visits)
        self._grounds = shares(by_owner(data) @ binary(data.sightings))
        self._flows = top_product(
            shares(self._homes.T.tocsr()), self._grounds, _FLOWS, support=MIN_PEOPLE
        )
        self._local_tastes = levelled(signals.places.visitors) @ signals.factors.people
        self._sites = shares(_people(signals.place_lists["used_there"], self._grounds).T.tocsr())
        self._sites = self._sites.T.tocsr()
        visitors = _people(signals.place_lists["visitors"], self._homes)
        self._locals = scale_columns(visitors, 1 / counts)
        rarity = np.log((len(counts) + 1) / (data.labels.sum(axis=0) + 1))
        self._labels = unit_rows(scale_columns(data.labels, rarity))
        self._regional = signals.regions @ binary(signals.regions).sum(axis=0)
        self._of_people, self._of_apps = self._backgrounds()

    def of(self, found: Candidates) -> tuple[Array, Array]:
        """Features × the entries of `found.pairs`, and each feature's place in PARTS."""
        by_apps, by_contacts, by_places = self._ties.at(found.users, found.pairs)
        extras = {
            "similar_apps": [by_apps, *self._similar_apps(found)],
            "contacts": [by_contacts, *self._contacts(found)],
            "places": [by_places, *self._places(found)],
            "categories": [*self._categories(found)],
        }
        groups = []
        for part in PARTS:
            own = [found.signal(name) for name in SIGNALS if SIGNALS[name] == part]
            speaks = sum(own) > 0
            groups.append([*own, *(values * speaks for values in extras.get(part, ()))])
        people = self._of_people[:, found.users[row_numbers(found.pairs)]]
        groups.append([found.values[-1], *people, *self._of_apps[:, found.pairs.indices]])
        values = np.array([row for group in groups for row in group], np.float32)
        return values, np.repeat(np.arange(len(groups)), [len(group) for group in groups])

    def _similar_apps(self, found: Candidates) -> Iterator[Array]:
        users, pairs = found.users, found.pairs
        yield over_best(pairs, found.signal("factors"))
        yield over_best(pairs, found.signal("regression"))
        yield dots_at(self._people[users], self._apps, pairs)
        position = self._smooth[users] @ self._spectrum
        for rank in _RANKS:
            smoothed = dots_at(position[:, :rank], self._spectrum[:, :rank], pairs)
            yield smoothed * np.sqrt(self._counts[pairs.indices])
        selves = identity(len(self._sizes))[users]
        peers = top_product(self._rare[users], self._witnesses, _PEERS, excluded=selves)
        yield self._pooled(levelled(peers * peers), pairs)
        yield self._pooled(self._nearest(self._people[users], users), pairs)
        yield product_at(shares(self._signals.tastes[users]), self._cosines, pairs).values
        yield product_at(self._keenest[users], self._cosines, pairs).values
        yield product_at(self._has[users], self._cosines.power(4), pairs).values ** 0.25

    def _contacts(self, found: Candidates) -> Iterator[Array]:
        pairs, pools, factors = found.pairs, found.contacts, self._signals.factors
        pool = shares(pools.direct + pools.circle)
        yield over_best(pairs, found.signal("circle"))
        yield dots_at(pool @ factors.people, factors.apps, pairs)
        yield dots_at(pool @ self._ties.people, self._ties.apps, pairs)
        taste = pool @ self._people
        yield dots_at(_unit(taste), self._apps, pairs)
        yield product_at(pools.direct, self._keen, pairs).values
        yield self._pooled(self._signals.contacts.companions(found.users), pairs)
        rows = row_numbers(pairs)
        yield np.linalg.norm(taste, axis=1)[rows]  # how far the contacts agree with each other
        yield (_unit(taste) * self._people[found.users]).sum(axis=1)[rows]  # and with the person

    def _places(self, found: Candidates) -> Iterator[Array]:
        pairs, homes = found.pairs, self._homes[found.users]
        for places in self._grounds[found.users], homes, homes @ self._flows:
            yield product_at(places, self._sites, pairs).values
        yield product_at(homes, self._signals.place_lists["visitors"], pairs).values
        yield product_at(homes, self._locals, pairs).values
        yield dots_at(homes @ self._local_tastes, self._signals.factors.apps, pairs)
        # The app's lift in the region, shrunk towards 1 by as much as the region is small.
        there, people = found.signal("region"), self._regional[found.users][row_numbers(pairs)]
        overall = self._counts[pairs.indices] / max(self._signals.data.has_apps.sum(), 1)
        yield np.log((there * people / overall + _DOUBT) / (people + _DOUBT)) * (there > 0)

    def _categories(self, found: Candidates) -> Iterator[Array]:
        liked = unit_rows(self._signals.tastes[found.users] @ self._labels)
        rows, labels = row_numbers(found.pairs), self._labels[found.pairs.indices]
        shared = look_up(liked.sorted_indices(), rows[row_numbers(labels)], labels.indices)
        yield with_values(labels, labels.data * shared).sum(axis=1)

    def _backgrounds(self) -> tuple[Array, Array]:
        """Traits of each person; and of each app that three people have, with its people's."""
        signals, data, has = self._signals, self._signals.data, self._has
        shared = data.user_counts >= MIN_PEOPLE
        traits = [
            np.log1p(self._sizes),
            shares(has) @ np.log(self._counts),  # how mainstream their apps are
            np.log1p(np.diff(data.calls.indptr)),
            (self._grounds * self._homes).sum(axis=1),  # how much they use apps where they visit
        ]
        people = [
            *traits,
            data.owned.sum(axis=1) / self._sizes.clip(1),
            self._homes @ np.diff(signals.places.people.indptr),
            self._regional,
        ]
        among_contacts = product_at(self._links, has, has).values
        apps = [
            *(trait @ has / self._counts for trait in traits),
            (tastes(data, 1).sum(axis=0) + 2) / (self._counts + 2),
            with_values(has, among_contacts).sum(axis=0) / (self._counts + 2),
            np.linalg.norm(signals.factors.apps, axis=1),
            rising(data),
        ]
        downloads = data.downloads.clip(0).log1p().to_numpy()
        return np.array(people, np.float32), np.array([*(apps * shared), downloads], np.float32)

    def _nearest(self, points: Array, users: Array) -> csr_array:
        """A pool of the panel's people whose factors point the same way."""
        cosines = points @ self._people[self._panel].T * (self._panel != users[:, None])
        count = min(_PEERS // 2, len(self._panel))
        best = np.sort(np.argpartition(-cosines, count - 1, axis=1)[:, :count])
        weights = np.take_along_axis(cosines, best, axis=1).clip(min=0) ** 3
        entries = weights.ravel(), self._panel[best].ravel(), count * np.arange(len(users) + 1)
        return levelled(csr_array(entries, shape=(len(users), len(self._people))))

    def _pooled(self, pools: csr_array, pairs: csr_array) -> Array:
        return product_at(pools, self._has, pairs, MIN_PEOPLE).values


def _people(shares_there: csr_array, presence: csr_array) -> csr_array:
    """Places × apps: from shares of a place's people to numbers of them."""
    return scale_rows(shares_there, binary(presence).sum(axis=0))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))
