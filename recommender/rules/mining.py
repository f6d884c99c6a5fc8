"""Class association rules: all that are frequent and confident, less the redundant."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from math import ceil
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recommender.rules import lattice
from recommender.rules.bitsets import Array, pack
from recommender.rules.errors import RuleError
from recommender.rules.lattice import CASES, HITS, ITEMS, LABEL, LENGTH, OPEN

MOST_RULES = 200_000
MOST_CANDIDATES = 40_000_000  # each set of items counts, and each class that it is counted for
ROWS = 25_000  # past this a candidate takes long, and their limit falls in proportion
MOST_BYTES = 2**28  # of the sets that the search has to remember

_SLACK = 1e-12  # what floats lose in 0.07 × 100, or in a sum of weights
_SMALL = 2048  # nodes and rules that most calls fit in, and that cost no call to the system
_UNWEIGHTED = np.empty((0, 2))
_THREE_DIGITS = Context(3, ROUND_FLOOR)


class MiningLimitError(RuleError):
    """Mining was stopped, because it would find or examine too much."""


class Found(NamedTuple):
    items: tuple[int, ...]  # ascending
    label: int
    confidence: float
    support: float
    hits: int
    cases: int


@dataclass(frozen=True, slots=True)
class Mined:
    """Rules, best first: as arrays, or one by one when iterated."""

    conditions: Array  # rules by places: their items, then -1
    lengths: Array
    labels: Array
    confidence: Array
    hits: Array
    cases: Array
    total: int  # all cases
    why: str  # why there is no rule; empty if there is one

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Found]:
        columns = self.conditions, self.lengths, self.labels, self.confidence, self.hits, self.cases
        for items, length, label, confidence, hits, cases in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            yield Found(tuple(items[:length]), label, confidence, hits / self.total, hits, cases)


def mine(
    items: ArrayLike,
    attributes: ArrayLike,
    labels: ArrayLike,
    *,
    support: float,
    confidence: float,
    longest: int,
    limit: int = MOST_RULES,
    candidates: int = MOST_CANDIDATES,
    counts: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    prior: ArrayLike | None = None,
    unconditional: bool = False,
    support_of: Literal["hits", "cases"] = "hits",
) -> Mined:
    """Every rule of up to `longest` items that qualifies, unless a subset does for the same class.

    `items` is rows by items; two with the same entry in `attributes` are never combined. `labels`
    numbers the classes from 0. A row stands for `counts` cases, *each* of which weighs `weights`.
    A rule qualifies if hits / all cases reaches `support`, and

        (weight of hits + prior[class]) / (weight of covered cases + Σ prior)

    reaches `confidence`. With `unconditional`, the rule without items takes part too. If the
    support is of "cases", it is the covered cases that must reach it, of which one must be a hit.
    Rules are ranked by confidence, then hits, then brevity.
    """
    check_thresholds(support, confidence, longest)
    items = np.require(items, bool, ("C", "W"))
    attributes, labels = np.array(attributes, np.int64), np.asarray(labels, np.int64)
    if items.shape != (len(labels), len(attributes)):
        raise RuleError("Mining needs a label for each row and an attribute for each item.")
    order = labels.argsort(kind="stable")
    sizes, total = _sizes(counts, weights, order)
    if not total:
        return _ranked(np.empty((0, ITEMS), np.int64), np.empty(0), 0, "There are no cases.")
    bounds, prior = _classes(labels[order], prior)
    bits, least = pack(items, order), max(1, ceil(support * total * (1 - _SLACK)))
    longest = max(1, min(longest, len(set(attributes.tolist())), len(order)))
    candidates = int(candidates / max(1, len(order) / ROWS))
    width = OPEN + ceil(len(prior) / 64)

    # The second round's arrays take memory only as they are filled.
    for room, most in (_SMALL, min(_SMALL, limit)), (MOST_BYTES // (8 * width), limit):
        nodes = np.empty((room, width), np.int64)
        rules, confidences = np.empty((most, ITEMS + longest), np.int64), np.empty(most)
        ending, found, hits, best = lattice.search(
            bits, attributes, bounds, sizes, prior, least, support_of == "cases",
            confidence - _SLACK, bool(unconditional), candidates, nodes, rules, confidences,
        )  # fmt: skip
        if ending == lattice.DONE:
            why = "" if found else _why(hits, least, total, best, confidence)
            return _ranked(rules[:found], confidences[:found], total, why)
    reached = {
        lattice.OUT_OF_RULES: f"{limit:,} rules",
        lattice.OUT_OF_CANDIDATES: f"{candidates:,} candidates",
        lattice.OUT_OF_NODES: f"{MOST_BYTES >> 20} MB of candidates",
    }[ending]
    raise MiningLimitError(
        f"Mining stopped at its limit of {reached}. "
        "Raise the support, allow fewer conditions in a rule, or leave out some attributes."
    )


def check_thresholds(support: float, confidence: float, longest: int) -> None:
    for name, share in ("support", support), ("confidence", confidence):
        if not 0 < share <= 1:
            example = share if 1 < share <= 100 else 5 if name == "support" else 80
            raise RuleError(
                f"The {name} must be a share above 0 and at most 1, not {share:g}: "
                f"{example:g}% is {example / 100:g}."
            )
    if longest < 1:
        raise RuleError(f"The longest rule must have 1 condition or more, not {longest}.")


def _sizes(counts: ArrayLike | None, weights: ArrayLike | None, order: Array) -> tuple[Array, int]:
    """The cases and the weight of each row, in the given order; and all cases."""
    if counts is None and weights is None:
        return _UNWEIGHTED, len(order)
    sizes = np.ones((len(order), 2))
    if weights is not None:
        sizes[:, 1] = _amounts(weights, "weights", len(order))[order]
    if counts is None:
        return sizes, len(order)
    counts = _amounts(counts, "counts", len(order))
    if (counts % 1).any():
        raise RuleError("The counts must be whole numbers.")
    return sizes * counts[order, None], int(counts.sum())


def _classes(labels: Array, prior: ArrayLike | None) -> tuple[Array, Array]:
    """Where each class starts among the sorted labels, and its pseudo-count."""
    prior = np.zeros(max(labels[-1], 0) + 1) if prior is None else _amounts(prior, "prior")
    if labels[0] < 0 or labels[-1] >= len(prior):
        raise RuleError("Classes are numbered from 0, and a prior has a count for each.")
    return labels.searchsorted(np.arange(len(prior) + 1)), prior


def _amounts(given: ArrayLike, name: str, rows: int | None = None) -> Array:
    amounts = np.array(given, float)
    if rows is not None and amounts.shape != (rows,):
        raise RuleError(f"The {name} must be one for each row.")
    if amounts.size and not 0 <= amounts.min() <= amounts.max() < np.inf:
        raise RuleError(f"The {name} must be finite and not negative.")
    return amounts


def _why(hits: int, least: int, total: int, best: float, confidence: float) -> str:
    # The figures to try are rounded down, so that trying them finds a rule.
    if not hits:
        return "No case meets any condition."
    if hits < least:
        return (
            f"No rule reaches the support, which takes {least:,} of the {total:,} cases. "
            f"The best has {hits:,}: lower the support to {_floored(hits / total)}."
        )
    return (
        f"No rule with enough support reaches a confidence of {confidence:g}. The best has "
        f"{_floored(best)}: lower the confidence or the support, or allow more conditions."
    )


def _floored(share: float) -> str:
    return f"{_THREE_DIGITS.create_decimal(f'{share:.12g}'):f}"


def _ranked(rules: Array, confidences: Array, total: int, why: str) -> Mined:
    # Rounded, so that the order in which weights were summed breaks no tie.
    order = np.lexsort((rules[:, LENGTH], -rules[:, HITS], np.rint(confidences * -1e10)))
    rules = rules[order]
    hits, cases, lengths = rules[:, HITS], rules[:, CASES], rules[:, LENGTH]
    conditions = np.where(
        np.arange(rules.shape[1] - ITEMS) < lengths[:, None], rules[:, ITEMS:], -1
    )
    return Mined(conditions, lengths, rules[:, LABEL], confidences[order], hits, cases, total, why)
