"""Validation splits of who has which app, and NDCG on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, row_numbers, with_values

MIN_APPS = 3
WARM_USERS = 3000
COLD_USERS = 1500
COLD_FOLDS = 6
TOP = 10


@dataclass(frozen=True)
class Holdout:
    seen: Matrices
    users: Array  # ascending
    wanted: csr_array  # those users × the apps that were hidden from them


def warm_holdouts(data: Matrices) -> list[Holdout]:
    """Hide the latest fifth of some people's apps. Chance orders those without a time.

    Where people are few, one fifth is too little to tune by, so the next ones take a turn too.
    """
    rng = np.random.default_rng(0)
    sizes, owners = np.diff(data.owned.indptr), row_numbers(data.owned)
    users = np.sort(rng.permutation(np.flatnonzero(sizes >= MIN_APPS))[:WARM_USERS])
    entries = rng.permutation(np.flatnonzero(np.isin(owners, users)))
    entries = entries[np.lexsort((-data.since[entries], owners[entries]))]
    owners = owners[entries]
    place = np.arange(len(entries)) - owners.searchsorted(owners)
    fifths = np.full(data.owned.nnz, -1)
    fifths[entries] = place // np.maximum(sizes[owners] // 5, 1)
    turns = np.clip(WARM_USERS // max(len(users), 1), 1, MIN_APPS)
    return [_holdout(data, users, fifths == turn) for turn in range(turns)]


def cold_holdouts(data: Matrices) -> Iterator[Holdout]:
    """Hide all the apps of people who have contacts or places.

    A tenth of them at a time, so that the pools stay about as full as they really are.
    """
    linked = np.diff(data.calls.indptr) + np.diff(data.visits.indptr) > 0
    eligible = np.flatnonzero(linked & (np.diff(data.owned.indptr) >= MIN_APPS))
    size = max(len(eligible) // 10, 1)
    chosen = np.random.default_rng(0).permutation(eligible)[: min(COLD_USERS, COLD_FOLDS * size)]
    for start in range(0, len(chosen), size):
        users = np.sort(chosen[start : start + size])
        yield _holdout(data, users, np.isin(row_numbers(data.owned), users))


def _holdout(data: Matrices, users: Array, held: Array) -> Holdout:
    return Holdout(data.without(held), users, with_values(data.owned, held)[users])


def ndcg(rows: Array, scores: Array, hits: Array, wanted: Array) -> float:
    """Mean NDCG@10 of scored entries, in ascending `rows`; `wanted` counts each row's answers."""
    order = np.lexsort((-scores, rows))
    places = (np.arange(len(rows)) - rows.searchsorted(rows))[hits[order]]
    found = rows[hits[order]][places < TOP]
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    ideal = discounts.cumsum()[wanted[found].clip(max=TOP) - 1]
    return float((discounts[places[places < TOP]] / ideal).sum() / max(len(wanted), 1))
