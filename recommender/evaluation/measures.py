"""How good lists are, person by person, and the means with their 95% confidence intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recommender.affinity.products import Array, binary, row_numbers, unit_rows, values_at
from recommender.evaluation.holdout import TOP, ndcg

MEASURES = ("ndcg", "recall", "coverage", "diversity", "risky")
_NORMAL_95 = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Shop:
    """What the measures need to know of each app."""

    offered: Array
    risky: Array  # of `medium` risk or worse
    labels: csr_array


def estimates(lists: csr_array, wanted: csr_array, shop: Shop) -> dict[str, Estimate]:
    """`lists` is people × apps, a better place having a higher value. An empty row scores 0."""
    listed, sizes = binary(lists), np.diff(lists.indptr)
    by_person = {
        "ndcg": ndcgs(lists, wanted),
        "recall": (listed * binary(wanted)).sum(axis=1) / np.diff(wanted.indptr),
        "diversity": _diversity(listed, unit_rows(shop.labels)),
        "risky": listed @ shop.risky / sizes.clip(min=1),
    }
    found = {name: _within_0_and_1(mean(values)) for name, values in by_person.items()}
    found["coverage"] = _within_0_and_1(_coverage(listed, int(shop.offered.sum())))
    return {name: found[name] for name in MEASURES}


def ndcgs(lists: csr_array, wanted: csr_array) -> Array:
    hits = values_at(wanted, lists) > 0
    return ndcg(row_numbers(lists), lists.data, hits, np.diff(wanted.indptr))


def mean(values: Array) -> Estimate:
    return _around(values.mean(), values.std() / np.sqrt(max(len(values) - 1, 1)))


def _diversity(listed: csr_array, labels: csr_array) -> Array:
    """One minus the mean cosine of the categories of two apps in a list, less for a short list."""
    sizes, totals = np.diff(listed.indptr), listed @ labels
    likeness = (totals * totals).sum(axis=1) - listed @ (labels * labels).sum(axis=1)
    return np.asarray((sizes * (sizes - 1) - likeness) / (TOP * (TOP - 1)))


def _coverage(listed: csr_array, offered: int) -> Estimate:
    """The share of the catalogue in anybody's list. Its error is by the jackknife over people."""
    readers = listed.sum(axis=0)
    theirs_alone = listed @ (readers == 1)
    error = theirs_alone.std() * np.sqrt(len(theirs_alone))
    return _around(np.count_nonzero(readers) / offered, error / offered)


def _around(value: float, error: float) -> Estimate:
    ends = value, value - _NORMAL_95 * error, value + _NORMAL_95 * error
    return Estimate(*(round(float(end), 3) + 0.0 for end in ends))


def _within_0_and_1(estimate: Estimate) -> Estimate:
    return Estimate(*(min(max(end, 0.0), 1.0) for end in estimate))
