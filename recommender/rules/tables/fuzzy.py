"""Learning how gradually the class changes across each threshold."""

from collections import defaultdict
from dataclasses import replace
from math import isfinite

import numpy as np

from recommender.rules.conditions import Among, Between
from recommender.rules.tables.cases import Cases, Draft, Term
from recommender.rules.tables.ruleset import slope
from recommender.rules.tables.scales import Bins
from recommender.rules.tables.table import Array

type Blurs = dict[tuple[str, float], float]  # by attribute and threshold

_WIDTHS = 2 ** np.arange(-6, 0.1, 0.5)  # in standard deviations of the attribute
_SLACK = 1  # one standard error, in twice the log likelihood


def learn_blurs(drafts: list[Draft], cases: Cases) -> Blurs:
    """For each threshold, the widest slope that fits about as well as the best.

    Rules that share a threshold share its slope, so that their memberships add up to 1.
    """
    widths = {
        a: _widths(s, cases.codes[a]) for a, s in enumerate(cases.scales) if isinstance(s, Bins)
    }
    misfits: dict[tuple[int, float], Array] = defaultdict(lambda: np.zeros(len(_WIDTHS) + 1))
    reach = cases.everyone
    for draft in drafts:
        for term in draft.terms:
            if term.attribute in widths:
                rows = cases.rows(reach & cases.cover(t for t in draft.terms if t != term))
                found = _misfits(term, draft.label, cases, rows, widths[term.attribute])
                for bound, misfit in found.items():
                    misfits[term.attribute, bound] += misfit
        reach &= ~cases.cover(draft.terms)
    return {
        (cases.scales[a].name, bound): float(widths[a][misfit <= misfit.min() + _SLACK].max())
        for (a, bound), misfit in misfits.items()
    }


def blurred(condition: Among | Between, blurs: Blurs) -> Among | Between:
    if isinstance(condition, Among):
        return condition
    low, high = (blurs.get((condition.attribute, b), 0) for b in (condition.low, condition.high))
    return replace(condition, low_blur=low, high_blur=high)


def _widths(scale: Bins, codes: Array) -> Array:
    known = scale.centres[codes[codes < scale.size - 1]]
    unit = np.abs(known).max(initial=0) or 1  # squares of huge numbers would overflow
    spread = unit * np.std(known / unit) if len(known) else 0
    return np.array([0, *(float(f"{width:.2g}") for width in _WIDTHS * spread)])


def _misfits(
    term: Term, label: int, cases: Cases, rows: Array, widths: Array
) -> dict[float, Array]:
    """n · ln(squared error) of each width, where the rule's class has one share inside the bound
    and another outside, among the rows that reach the rule and meet the rest of it."""
    scale = cases.scales[term.attribute]
    condition = scale.condition(term.mask)
    if not (isinstance(scale, Bins) and isinstance(condition, Between)):
        return {}
    slots, x = cases.codes[term.attribute, rows], scale.centres
    sizes = np.bincount(slots, minlength=scale.size)[:-1]
    hits = np.bincount(slots, cases.labels[rows] == label, scale.size)[:-1]
    found = {}
    for bound, near in ((condition.low, x <= condition.high), (condition.high, x > condition.low)):
        n, h, above = sizes * near, hits * near, x > bound
        if isfinite(bound) and n[above].any() and n[~above].any():
            low, high = (h[side].sum() / n[side].sum() for side in (~above, above))
            share = low + (high - low) * np.array([slope(x, bound, w) for w in widths])
            error = (1 - share) ** 2 @ h + share**2 @ (n - h)
            found[bound] = n.sum() * np.log(error + 1e-9)
    return found
