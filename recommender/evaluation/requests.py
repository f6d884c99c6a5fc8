"""Asking a model for held-out people's lists, as a server would."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, binary, row_numbers, top_entries, with_values
from recommender.context import LOCATION
from recommender.evaluation.holdout import TOP, Holdout
from recommender.ranking.model import Model, Query, Shelf


def open_shelf(data: Matrices) -> Shelf:
    """Every app on offer, at no risk."""
    return Shelf(data.offered, np.zeros(len(data.apps), np.float32))


def served(
    model: Model, users: Array, shelf: Shelf, contexts: Sequence[Mapping[str, str]] = ()
) -> csr_array:
    """Those users × apps: TOP for the first of a list, down to 1 for the last.

    Feedback is left out: only apps that a person never took up have any, which would tell.
    """
    lists = []
    for at, context in zip(users, contexts or repeat({}), strict=False):
        user = model.users[at]
        lists.append(model.rank(Query(user, TOP, model.hidden(user), context=context), shelf).apps)
    sizes = [len(apps) for apps in lists]
    heights = np.concatenate([TOP - np.arange(size, dtype=np.float32) for size in sizes])
    entries = heights, np.concatenate(lists), np.r_[0, np.cumsum(sizes)]
    return csr_array(entries, shape=(len(users), len(model.apps))).sorted_indices()


def occasions(data: Matrices, split: Holdout) -> tuple[csr_array, list[dict[str, str]]]:
    """One hidden app of each person, and the context in which they mostly used it."""
    draws = np.random.default_rng(0).random(split.wanted.nnz) + 1
    one = binary(top_entries(with_values(split.wanted, draws), 1))
    keys = row_numbers(data.owned).astype(np.int64) * len(data.apps) + data.owned.indices
    entries = keys.searchsorted(split.users.astype(np.int64) * len(data.apps) + one.indices)
    contexts: list[dict[str, str]] = [{} for _ in entries]
    for key, (values, uses) in {
        LOCATION: (data.places["id"], data.sightings),
        **data.contexts,
    }.items():
        usual = top_entries(uses[entries], 1)
        for row, value in zip(row_numbers(usual), values.gather(usual.indices), strict=True):
            contexts[row][key] = value
    return one, contexts
