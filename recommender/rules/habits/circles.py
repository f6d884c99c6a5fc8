"""Circles: contacts who are treated alike, always or in some context."""

from collections.abc import Sequence
from math import lgamma, prod

import numpy as np
from scipy.special import expit, xlogy

from recommender.affinity.products import Array
from recommender.rules.conditions import Among
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.items import Item, commonest, recoded
from recommender.rules.rule import CIRCLE, CONTACT, RELATIONSHIP

MOST_SPLITS = 5
SPLIT_EVIDENCE = 2.5  # for two kinds of contact rather than one, in nats
CERTAIN = 0.8  # the chance with which a contact must be of a kind to count as one
LEAST_CALLS = 2
MOST_CONTACTS = 200


def circles(cases: Cases, contexts: Sequence[Array], weights: Array) -> list[Item]:
    """Sets of contacts who get one activity, where others do not, in one of these sets of rows.

    The sets may overlap. Contacts with a relationship are in none.
    """
    if not contexts or not (column := cases.texts.get(CONTACT)):
        return []
    counts = cases.counts
    if kin := cases.texts.get(RELATIONSHIP):
        counts = counts * (kin.codes < 0)
    known = commonest(np.bincount(column.codes + 1, counts)[1:], LEAST_CALLS, MOST_CONTACTS)
    if len(known) < 3:
        return []
    who, weights, found = recoded(column, known), weights.copy(), []
    shape = len(known) + 1, len(cases.activities)
    cells = (who + 1) * shape[1] + cases.labels
    for _ in range(min(MOST_SPLITS, len(contexts))):
        tables = np.array([np.bincount(cells[r], weights[r], prod(shape)) for r in contexts])
        context, chance = _best_split(tables.reshape(-1, *shape)[:, 1:].swapaxes(1, 2))
        if chance is None:
            break
        chance, rows = np.append(chance, 0), contexts[context]
        if len(members := (chance > CERTAIN).nonzero()[0]) > 1:
            circle = Among(CIRCLE, tuple(column.values[known[at]] for at in members))
            cost = _cost(len(members), len(known))
            found.append(Item(circle, chance[who] > CERTAIN, cost, len(members) / 2))
        weights[rows[chance[who[rows]] > 0.5]] = 0  # what it explains is no evidence for another
    return found


def joined(cases: Cases, items: Sequence[Item]) -> list[Item]:
    """One circle of the contacts that these items name, unless it would hold a single one."""
    if len(items) < 2:
        return []
    column, mask = cases.texts[CONTACT], np.any([item.mask for item in items], 0)
    if kin := cases.texts.get(RELATIONSHIP):
        mask = mask & (kin.codes < 0)
    if len(members := np.unique(column.codes[mask])) < 2:
        return []
    circle = Among(CIRCLE, tuple(column.values[code] for code in members))
    return [Item(circle, mask, _cost(len(members), len(column.values)), len(members) / 2)]


def _best_split(tables: Array) -> tuple[int, Array | None]:
    """From contexts by activities by contacts: a context, and who is on its high side."""
    calls = tables.sum(1)
    contexts, labels = ((tables * (2 * tables > calls[:, None])).sum(2) >= 4).nonzero()
    if not len(contexts):
        return 0, None
    evidence, chances = _two_kinds(tables[contexts, labels], calls[contexts])
    best = evidence.argmax()
    chance = chances[best] * (calls[contexts[best]] > 0)
    return contexts[best], chance if evidence[best] >= SPLIT_EVIDENCE else None


def _two_kinds(hits: Array, calls: Array) -> tuple[Array, Array]:
    """Fits a mixture of a high and a low rate along the last axis, by EM.

    Gives its log likelihood ratio against one rate, and each contact's chance of the high one.
    """
    misses, seen = calls - hits, calls > 0
    all_hits, all_calls = hits.sum(-1, keepdims=True), calls.sum(-1, keepdims=True)
    rate = (all_hits + 1e-6) / (all_calls + 2e-6)
    high, low, share = np.maximum(0.9, (1 + rate) / 2), rate * 0.8, rate * 0 + 0.25
    present = seen.sum(-1, keepdims=True)
    for _ in range(4):
        odds = np.log(share / (1 - share)) + hits * np.log(high / low)
        odds += misses * np.log((1 - high) / (1 - low))
        chance = expit(odds)
        plain = xlogy(all_hits, low / rate) + xlogy(all_calls - all_hits, (1 - low) / (1 - rate))
        plain += present * np.log(1 - share)
        theirs, among = (
            (chance * hits).sum(-1, keepdims=True),
            (chance * calls).sum(-1, keepdims=True),
        )
        high = np.maximum((theirs + 0.9) / (among + 1), 0.5)
        low = np.minimum((all_hits - theirs + rate) / (all_calls - among + 1), high)
        share = ((chance * seen).sum(-1, keepdims=True) + 0.5) / (present + 2)
    return plain[..., 0] + (np.logaddexp(0, odds) * seen).sum(-1), chance


def _cost(members: int, contacts: int) -> float:
    """Half the log of the number of such circles: the mixture has passed a test of its own."""
    return 1 + (lgamma(contacts + 1) - lgamma(members + 1) - lgamma(contacts - members + 1)) / 2
