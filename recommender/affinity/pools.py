"""The groups of people whose apps may inform somebody's list, under the privacy rule."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import (
    Array,
    binary,
    identity,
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

CONTACTS = 100
CIRCLE = 150
COMPANIONS = 60
PLACES = 20
NEARBY = 8
NEARBY_KM = 15
_EARTH_KM = 6371


@dataclass(frozen=True)
class ContactPools:
    """Rows for the given users × all users. A row adds up to 1, or is empty."""

    direct: csr_array
    circle: csr_array  # contacts and their contacts


class Contacts:
    """IU. A call links two people, whichever of them made it."""

    def __init__(self, data: Matrices) -> None:
        self._links = top_entries(data.calls, CONTACTS)
        self.direct = scale_columns(self._links, data.has_apps)
        self._has_apps = data.has_apps
        self._selves = identity(len(data.users))
        # A path through somebody who knows everybody says little.
        onward = scale_rows(binary(self.direct), np.diff(self.direct.indptr).clip(min=1) ** -0.5)
        self._steps = onward + scale_rows(self._selves, data.has_apps)

    @cached_property
    def _ties(self) -> tuple[csr_array, csr_array]:
        """Each person's contacts, a hub counting less; and each person's closest, by contact."""
        degrees = np.diff(self._links.indptr) + 1.0
        ties = unit_rows(scale_columns(binary(self._links) + self._selves, degrees**-0.25))
        return ties, top_entries(scale_rows(ties, self._has_apps).T.tocsr(), CONTACTS)

    def companions(self, users: Array) -> csr_array:
        """A pool of the people in the circle whose contacts are most nearly the person's own."""
        ties, by_contact = self._ties
        overlap = top_product(ties[users], by_contact, COMPANIONS, excluded=self._selves[users])
        return levelled(overlap * overlap)

    def pools(self, users: Array) -> ContactPools:
        circle = top_product(self._links[users], self._steps, CIRCLE, excluded=self._selves[users])
        return ContactPools(levelled(self.direct[users]), levelled(circle))


def levelled(weights: csr_array) -> csr_array:
    """Shares, with each row cut down to its third largest weight; empty if it has no third.

    So nobody holds more than a third of a pool, and a person's only contact is not told apart
    from the people through whom the pool was widened.
    """
    leaders = top_entries(weights, MIN_PEOPLE)
    full = np.diff(leaders.indptr) == MIN_PEOPLE
    caps = np.zeros(len(full), np.float32)
    caps[full] = leaders[np.flatnonzero(full)].data.reshape(-1, MIN_PEOPLE).min(axis=1)
    return shares(with_values(weights, np.minimum(weights.data, caps[row_numbers(weights)])))


@dataclass(frozen=True)
class PlacePools:
    """Who goes where. Everybody with apps counts once in a pool, however often they go."""

    haunts: csr_array  # UL, users × places; a row adds up to 1
    nearby: csr_array  # places × places, each with itself; a row adds up to 1
    visitors: csr_array  # places × users: those who visit
    people: csr_array  # those who visit, or use an app there
    area: csr_array  # the people of the place and of those nearby

    @classmethod
    def of(cls, data: Matrices) -> Self:
        used = by_owner(data) @ binary(data.sightings)
        present = shares(data.visits) + shares(used)
        nearby = _nearby(data.places)
        people = binary(scale_rows(present, data.has_apps).T.tocsr())
        return cls(
            haunts=shares(top_entries(present, PLACES)),
            nearby=nearby,
            visitors=binary(scale_rows(data.visits, data.has_apps).T.tocsr()),
            people=people,
            area=binary((nearby @ people).sorted_indices()),
        )

    def widened(self) -> csr_array:
        """Each place's people, or its area's where one of them would have too few others."""
        enough = np.diff(self.people.indptr) > MIN_PEOPLE
        return scale_rows(self.people, enough) + scale_rows(self.area, ~enough)


def by_owner(data: Matrices) -> csr_array:
    """Users × the entries of `owned`."""
    size = data.owned.nnz
    entries = np.ones(size, np.float32), np.arange(size, dtype=np.int32), data.owned.indptr
    return csr_array(entries, shape=(len(data.users), size))


def _nearby(places: pl.DataFrame) -> csr_array:
    itself = identity(len(places))
    known = places.with_row_index().drop_nulls(["lat", "lon"])
    if len(known) < 2:
        return itself
    index = known["index"].to_numpy().astype(np.int32)
    lat, lon = np.radians(known.select("lat", "lon").to_numpy().T)
    points = _EARTH_KM * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    km, found = KDTree(points).query(points, NEARBY + 1, distance_upper_bound=NEARBY_KM)
    rows, columns = np.nonzero(np.isfinite(km))
    closeness = np.exp(-2 * km[rows, columns] / NEARBY_KM).astype(np.float32)
    near = csr_array((closeness, (index[rows], index[found[rows, columns]])), shape=itself.shape)
    return shares(near.maximum(itself))
