"""Judging counts: what could be chance, and how bad it could really be."""

from functools import lru_cache
from math import log

import numpy as np
from scipy.special import betaincinv, chdtrc, xlogy

from recommender.rules.tables.table import Array

_PESSIMISM = 0.25  # C4.5's confidence factor


def significant(gain: float, freedom: int, cost: float, level: float) -> bool:
    """The G-test of a split that gains so many bits, and was the best of 2^cost."""
    return bool(chdtrc(freedom, 2 * log(2) * max(gain, 0)) * 2**cost <= level)


def separates(before: Array, after: Array, cost: float, level: float) -> bool:
    """Whether the rows that a test keeps differ significantly from the rest. Both are 0s and 1s."""
    whole, kept = np.bincount(before, minlength=2), np.bincount(after, minlength=2)
    gain = information(whole) - information(kept) - information(whole - kept)
    return significant(gain, 1, cost, level)


def information(counts: Array) -> float:
    """The bits needed to give each of these rows its class."""
    total = counts.sum()
    return float(xlogy(total, total) - xlogy(counts, counts).sum()) / log(2)


@lru_cache(2**14)
def pessimistic_errors(errors: int, cases: int) -> float:
    """The most errors to expect, by the upper confidence limit of the binomial."""
    if errors == cases:
        return cases
    return cases * float(betaincinv(errors + 1, cases - errors, 1 - _PESSIMISM))


def honest(hits: int, cases: int, prior: float) -> float:
    """A share, after adding one imaginary case that is split as the classes are."""
    return (hits + prior) / (cases + 1)
