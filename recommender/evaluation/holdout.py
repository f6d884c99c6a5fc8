"""Validation splits of who has which app, and NDCG on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, row_numbers, with_values

MIN_APPS = 3
WARM_USERS = 2500  # in one split
COLD_USERS = 600
SPLITS = 10
TOP = 10


@dataclass(frozen=True)
class Holdout:
    seen: Matrices
    users: Array  # ascending
    wanted: csr_array  # those users × the apps that were hidden from them

    @property
    def warm(self) -> Array:
        return self.seen.has_apps[self.users]


def holdouts(data: Matrices, seed: int = 0) -> Iterator[Holdout]:
    """Splits that each hide the latest fifth of half the people's apps, and all of a few people's.

    Chance orders apps without a time. Once everybody has had a turn, the next fifth is asked for,
    and whatever came later is hidden too. Those who lose all their apps are a tenth of the people
    with contacts or places, so that the pools stay about as full as they really are.
    """
    rng = np.random.default_rng(seed)
    sizes, owners = np.diff(data.owned.indptr), row_numbers(data.owned)
    eligible = rng.permutation(np.flatnonzero(sizes >= MIN_APPS))
    linked = np.diff(data.calls.indptr) + np.diff(data.visits.indptr) > 0
    linked = rng.permutation(eligible[linked[eligible]])
    warm = np.array_split(eligible, max(-(-len(eligible) // WARM_USERS), 2))
    cold = np.array_split(linked, max(-(-len(linked) // COLD_USERS), SPLITS))
    order = np.lexsort((rng.random(len(owners)), -data.since, owners))
    fifths = np.empty(len(owners), int)
    fifths[order] = (np.arange(len(owners)) - data.owned.indptr[owners]) // (
        sizes[owners] // 5
    ).clip(1)
    for split in range(SPLITS):
        turn, part = divmod(split, len(warm))
        chosen = np.isin(owners, warm[part])
        wanted = chosen & (fifths == turn) | np.isin(owners, cold[split])
        yield holdout(data, wanted, chosen & (fifths < turn) & np.isfinite(data.since))


def holdout(data: Matrices, wanted: Array, unseen: Array | bool = False) -> Holdout:
    """Both are masks over the entries of `data.owned`."""
    users = np.unique(row_numbers(data.owned)[wanted])
    return Holdout(data.without(wanted | unseen), users, with_values(data.owned, wanted)[users])


def ndcg(rows: Array, scores: Array, hits: Array, wanted: Array) -> Array:
    """Each row's NDCG@10, from scored entries in ascending `rows` and its number of answers."""
    return ndcg_of_places(rows[hits], places(rows, scores)[hits], wanted)


def places(rows: Array, scores: Array) -> Array:
    """Each entry's place in its row, from 0 for the best."""
    found = np.empty(len(rows), int)
    found[np.lexsort((-scores, rows))] = np.arange(len(rows)) - rows.searchsorted(rows)
    return found


def ndcg_of_places(rows: Array, places: Array, wanted: Array) -> Array:
    """Each row's NDCG@10, from the row and place of every answer that was listed."""
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    gains = np.bincount(rows[places < TOP], discounts[places[places < TOP]], len(wanted))
    return np.asarray(gains / discounts.cumsum()[wanted.clip(1, TOP) - 1])
