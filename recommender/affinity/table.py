"""Each person's strongest categories, as a frame."""

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from recommender.affinity.categories import Affinity, Parts, fit_weights
from recommender.affinity.matrices import Matrices, to_matrices
from recommender.affinity.pools import Contacts, PlacePools
from recommender.affinity.products import Array, row_numbers, top_entries, values_at
from recommender.evaluation.holdout import holdouts
from recommender.evidence import Evidence

STRONGEST = 5
_BLOCK = 20_000


def affinities(evidence: Evidence) -> pl.DataFrame:
    """Rows of user, category, score, own, places and contacts; the last three add up to score."""
    data = to_matrices(evidence)
    with threadpool_limits(1):
        weights = fit_weights(next(holdouts(data)))
    affinity, contacts = Affinity(data, PlacePools.of(data)), Contacts(data)
    blocks = np.array_split(np.arange(len(data.users)), len(data.users) // _BLOCK + 1)
    frame = pl.concat(
        _strongest(data, users, affinity.parts(users, contacts.pools(users), weights))
        for users in blocks
    )
    score = pl.col("own") + pl.col("places") + pl.col("contacts")
    frame = frame.select("user", "category", score.alias("score"), *Parts._fields)
    return frame.sort("user", "score", "category", descending=[False, True, False])


def _strongest(data: Matrices, users: Array, parts: Parts) -> pl.DataFrame:
    top = top_entries(parts.total(), STRONGEST)
    names = {
        "user": data.users.gather(users[row_numbers(top)]),
        "category": data.categories.gather(top.indices),
    }
    values = {name: values_at(part, top) for name, part in parts._asdict().items()}
    return pl.DataFrame(names | values).cast({pl.Float32: pl.Float64})
