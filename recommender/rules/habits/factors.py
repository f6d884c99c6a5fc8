"""Fitting a person's guesser: first who is calling, then what each other fact adds."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np
from scipy.special import gammaln

from recommender.affinity.products import Array
from recommender.rules.habits.callers import fit_callers, tabled
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.guesses import STRANGER, TIME_OF_DAY, Factors, Guesser
from recommender.rules.habits.items import commonest, cuts, recoded, roundest
from recommender.rules.rule import CONTACT, RELATIONSHIP
from recommender.rules.week import DAY, TIME

MOST_CONTACTS = 100
MOST_VALUES = 30  # of any other attribute
MOST_FACTORS = 60  # of one such attribute; those that matter most are kept
LEAST_CASES = 10  # with fewer, no fact but the contact can show an effect
BANDS = 5  # of a number

# A factor's prior is a mixture of gamma distributions around 1, from the loosest to the tightest.
SHAPES = np.array([0.3, 3.0, 20.0, 200.0])[:, None, None]
MIXTURE = np.array([0.05, 0.15, 0.4, 0.4])[:, None, None]
EFFECT_EVIDENCE = 1.0  # in nats, that an attribute matters at all
_SCALES = SHAPES * np.log(SHAPES) - gammaln(SHAPES)

_LAST_MINUTES = np.array([6, 9, 12, 14, 17, 19, 22, 24]) * 60 - 1  # of each part of the day


def fit_guesser(cases: Cases, weights: Array) -> Guesser:
    totals = np.bincount(cases.labels, weights) + 1 / len(cases.activities)
    guesser = Guesser.from_totals(dict(zip(cases.activities, totals.tolist(), strict=True)))
    if CONTACT not in cases.texts and weights.sum() < LEAST_CASES:
        return guesser
    # The activities that are not listed count as one, which takes no factor.
    names = list(guesser.base)
    places = {name: place for place, name in enumerate(names)}
    places_of = np.array([places.get(name, len(names)) for name in cases.activities])
    base = np.bincount(places_of, totals) / totals.sum()
    if CONTACT in cases.texts:
        expected = _add_callers(
            guesser, cases, weights, places_of == np.arange(len(base))[:, None], base
        )
    else:
        expected = np.tile(base, (len(weights), 1))
    labels = places_of[cases.labels]
    for name, codes, values in _attributes(cases, weights) if weights.sum() >= LEAST_CASES else ():
        if (table := _effect(codes, len(values), labels, weights, expected)) is None:
            continue
        expected *= np.vstack([table, np.ones(len(base))])[codes]
        expected /= expected.sum(1, keepdims=True)
        if isinstance(values[0], str):
            guesser.texts[name] = dict(zip(values, _factors(table, names), strict=True))
        else:
            guesser.bands.append((name, values[:-1], _factors(table, names)))
    return guesser


def _add_callers(
    guesser: Guesser, cases: Cases, weights: Array, listing: Array, base: Array
) -> Array:
    """Gives the shares that the guesser then expects of each case."""
    callers, column, names = fit_callers(cases, weights), cases.texts[CONTACT], list(guesser.base)
    common, contacts = commonest(callers.calls, 0.01, MOST_CONTACTS), callers.contacts @ listing.T
    table = np.vstack([contacts[common], listing @ callers.stranger]) / base
    who = [*(column.values[code] for code in common), STRANGER]
    guesser.texts[CONTACT] = dict(zip(who, _factors(table, names), strict=True))
    if kin := cases.texts.get(RELATIONSHIP):
        factors = _factors(callers.relationships @ listing.T / base, names)
        guesser.texts[RELATIONSHIP] = dict(zip(kin.values, factors, strict=True))
    return np.vstack([contacts, base]).take(column.codes, 0)


def _attributes(cases: Cases, weights: Array) -> Iterator[tuple[str, Array, list[Any]]]:
    """Each with its codes, and its values or the upper ends of its bands."""
    for name, column in cases.texts.items():
        if name not in (CONTACT, RELATIONSHIP) and (
            common := commonest(np.bincount(column.codes + 1, weights)[1:], 2, MOST_VALUES)
        ):
            yield name, recoded(column, common), [column.values[code] for code in common]
    if (dated := cases.minutes >= 0).any():
        parts = _LAST_MINUTES.searchsorted(cases.minutes % DAY)
        yield TIME_OF_DAY, np.where(dated, parts, -1), _LAST_MINUTES.tolist()
        yield TIME, cases.minutes // (5 * DAY), [5 * DAY - 1, inf]
    for name, numbers in cases.numbers.items():
        below, above = cuts(numbers, BANDS)
        ends = [*map(roundest, below.tolist(), above.tolist(), strict=True)]
        yield name, np.where(np.isnan(numbers), -1, np.searchsorted(ends, numbers)), [*ends, inf]


def _effect(
    codes: Array, values: int, labels: Array, weights: Array, expected: Array
) -> Array | None:
    """Values by activities: the posterior mean of seen / expected, taking the counts as Poisson."""
    seen = tabled(codes, values, labels, expected.shape[1], weights)
    due = ((codes == np.arange(values)[:, None]) * weights) @ expected + 1e-9
    fixed, mixture = gammaln(seen + SHAPES) + _SCALES, MIXTURE
    for step in range(4):
        fits = fixed - (seen + SHAPES) * np.log(due + SHAPES) + np.log(mixture)
        each = np.logaddexp.reduce(fits)
        if step == 0 and each.sum() + due.sum() < EFFECT_EVIDENCE:
            return None
        chances = np.exp(fits - each)
        mixture = chances.sum((1, 2), keepdims=True) + 5 * MIXTURE
        table: Array = (chances * (seen + SHAPES) / (due + SHAPES)).sum(0)
        # Shares sum to 1, so where one activity gains, less is due of all the others.
        due *= (seen.sum(1, keepdims=True) + 1e-9) / (due * table).sum(1, keepdims=True)
    matter = (seen - due) * np.log(table)
    table.flat[np.argsort(-matter, None, kind="stable")[MOST_FACTORS:]] = 1
    return table


def _factors(table: Array, names: list[str]) -> list[Factors]:
    rows = np.maximum(table.round(3), 0.001).tolist()
    return [{n: f for n, f in zip(names, row, strict=False) if not 0.98 < f < 1.02} for row in rows]
