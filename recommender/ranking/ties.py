"""One set of factors for apps, contacts and places together.

People's rows hold their apps, their contacts and the places that they visit, and each category is
one more row that holds its apps. So somebody with no apps has a vector too, and an app with few
people lies near its category.
"""

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from recommender.affinity.matrices import Matrices
from recommender.affinity.pools import CONTACTS, PLACES
from recommender.affinity.products import (
    Array,
    binary,
    dots_at,
    identity,
    scale_columns,
    scale_rows,
    top_entries,
)
from recommender.privacy import MIN_PEOPLE
from recommender.ranking.factors import SIZE, factorise
from recommender.ranking.neighbours import confidences, shared_apps
from recommender.ranking.tuning import Tuning

# Beside the settings that were tuned for apps alone.
RARITY, TRUST, RIDGE = 0.4, 0.5, 0.75
CONTACT, PLACE, CATEGORY = 0.6, 1.5, 0.6  # beside an app of ordinary use


class Ties:
    def __init__(self, data: Matrices, tuning: Tuning) -> None:
        sizes = np.diff(data.profiles.indptr).clip(min=1)
        apps = confidences(data, tuning.emphasis, RARITY)
        apps = scale_rows(apps, (sizes / sizes.mean()) ** -0.5)
        # With fewer than three people behind it, a vector would be a portrait of one of them.
        contacts = binary(top_entries(data.calls, CONTACTS))
        pooled = contacts @ data.has_apps >= MIN_PEOPLE
        contacts = scale_rows(contacts + identity(len(sizes)), pooled)
        places = binary(top_entries(data.visits, PLACES))
        places = scale_columns(places, data.has_apps @ places > MIN_PEOPLE)
        trust, ridge = TRUST * tuning.confidence, RIDGE * tuning.factor_ridge
        self._rows = trust * hstack([apps, CONTACT * contacts, PLACE * places], format="csr")
        categories = trust * CATEGORY * scale_columns(data.labels.T.tocsr(), shared_apps(data))
        categories.resize(categories.shape[0], self._rows.shape[1])
        people, self._columns = factorise(vstack([self._rows, categories], format="csr"), ridge)
        self.people, self.apps = people[: len(sizes)], self._columns[: len(data.apps)]
        # Of somebody with no apps, it is not known that they lack any.
        others = self._columns[len(data.apps) :]
        without = others.T @ others + ridge * np.eye(SIZE, dtype=np.float32)
        self._grams = np.array([without, without + self.apps.T @ self.apps])
        self._has_apps = data.has_apps.astype(int)
        kinds = np.repeat(np.arange(3), [side.shape[1] for side in (apps, contacts, places)])
        self._kinds = np.eye(3, dtype=np.float32)[kinds]

    def at(self, users: Array, pairs: csr_array) -> list[Array]:
        """Each pair's score, as the parts owed to the person's apps, contacts and places.

        A person's vector is (YᵀCY + λI)⁻¹ Σ c · y, which is a sum over what they hold.
        """
        rows = self._rows[users]
        grams = self._grams[self._has_apps[users]]
        sums = np.empty((len(users), SIZE, 3), np.float32)
        for row, span in enumerate(map(slice, rows.indptr, rows.indptr[1:], strict=False)):
            held, surplus = rows.indices[span], rows.data[span]
            vectors = self._columns[held]
            grams[row] += (vectors.T * surplus) @ vectors
            sums[row] = (vectors.T * (1 + surplus)) @ self._kinds[held]
        parts = np.linalg.solve(grams, sums)
        return [dots_at(parts[:, :, kind], self.apps, pairs) for kind in range(3)]
