"""Telling whether a new model is clearly worse than the one that is serving.

The serving model has learned from all its data, so it cannot be tested again. Instead it keeps
the places that it gave to some held-out apps. The new one is given the same test: those apps are
hidden from today's data, and the two are compared person by person.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices, position
from recommender.affinity.products import Array, row_numbers, values_at
from recommender.evaluation.holdout import TOP, Holdout, holdout, ndcg_of_places
from recommender.evaluation.requests import open_shelf, served
from recommender.ranking.assembly import assemble
from recommender.ranking.model import Model
from recommender.ranking.ranker import Ranker
from recommender.ranking.signals import Signals

FEWEST = 50  # people
TOLERANCE = 0.1  # of the serving model's NDCG
ERRORS = 3  # standard errors of the difference


class ClearlyWorse(Exception):
    pass


def measure(model: Model, split: Holdout) -> Array:
    """Rows of a user, an app hidden from them, and its place in their list, or TOP if lower."""
    wanted = split.wanted
    got = TOP - values_at(served(model, split.users, open_shelf(split.seen)), wanted)
    return np.column_stack([split.users[row_numbers(wanted)], wanted.indices, got]).astype(np.int32)


def refuse_if_worse(data: Matrices, ranker: Ranker, before: Sequence[tuple[str, str, int]]) -> None:
    """Only pairs that still hold, of apps that are still on offer, are compared."""
    schema = {"user": pl.String, "app": pl.String, "place": pl.Int64}
    users, apps, was = (
        column.to_numpy()
        for column in pl.DataFrame(before, schema, orient="row")
        .select(position("user", data.users), position("app", data.apps["id"]), "place")
        .drop_nulls()
    )
    earlier = csr_array(((was + 1) * data.offered[apps], (users, apps)), shape=data.owned.shape)
    was = values_at(earlier, data.owned) - 1
    split = holdout(data, was >= 0)
    if len(split.users) < FEWEST:
        return
    now = measure(assemble(Signals(split.seen, ranker.settings), ranker, split.users), split)[:, 2]
    rows, wanted = row_numbers(split.wanted), np.diff(split.wanted.indptr)
    old, new = (ndcg_of_places(rows, each, wanted) for each in (was[was >= 0], now))
    drops = old - new
    if drops.mean() > max(TOLERANCE * old.mean(), ERRORS * drops.std() / len(drops) ** 0.5):
        raise ClearlyWorse(
            f"On the same held-out apps of {len(drops):,} people, the new model's NDCG@10 is "
            f"{new.mean():.3f}, and that of the one serving is {old.mean():.3f}."
        )
