"""Classifying by association rules: discretise, mine, then choose by coverage."""

from dataclasses import dataclass
from itertools import pairwise
from math import comb, log2

import numpy as np

from recommender.rules.mining import Mined, MiningLimitError, mine
from recommender.rules.tables.calibration import measure_doubt
from recommender.rules.tables.cases import Cases, Draft, Term
from recommender.rules.tables.covering import closed
from recommender.rules.tables.finish import finish
from recommender.rules.tables.generators import Generator
from recommender.rules.tables.ruleset import RuleSet
from recommender.rules.tables.scan import ENTROPY, scan
from recommender.rules.tables.significance import honest, information, separates
from recommender.rules.tables.simplify import Pruner
from recommender.rules.tables.table import Array

# The miner drops a rule when a more general one passes, so surer rules need a higher bar.
_BARS = (0.8, 0.9, 0.97, 1.0)
_LONGEST, _COMBINATIONS = 5, 5_000_000


@dataclass(kw_only=True, repr=False, eq=False)
class Association(Generator):
    """Without `max_conditions`, rules are as long as can be mined quickly, up to five."""

    penalty: float = 0.125
    support: float = 0.01
    confidence: float = 0.6

    def grow(self, cases: Cases) -> list[Draft]:
        terms = [term for a in range(len(cases.scales)) for term in _items(cases, a)]
        mined = self._mine(cases, terms)
        self._why = mined[0].why
        found = sorted(
            {rule for rules in mined for rule in rules},
            key=lambda r: (-honest(r.hits, r.cases, cases.prior[r.label]), len(r.items), r),
        )
        left, drafts = cases.everyone, []
        for rule in found:
            draft = Draft(tuple(terms[i] for i in rule.items), rule.label)
            cover, members = cases.cover(draft.terms), cases.of_class[rule.label]
            if not cover & left & members or cases.majority(cover & left) != rule.label:
                continue
            if cases.majority(cover) == rule.label and self._trusted(cases, draft, len(terms)):
                drafts.append(draft)
                left &= ~cover
        return closed(cases, drafts)

    def prune(self, drafts: list[Draft], cases: Cases) -> list[Draft]:
        """Whole rules only, so that each still has the support and confidence asked for."""
        return Pruner(cases, self.penalty, shorten=False).simplify(drafts)

    def learn(self, cases: Cases) -> RuleSet:
        doubt = measure_doubt(self.draft, cases, self.random_state)
        return finish(self.draft(cases), cases, self.logic, doubt, alone=True)

    def _no_rules(self) -> str:
        return self._why or super()._no_rules()

    def _trusted(self, cases: Cases, draft: Draft, items: int) -> bool:
        if not self._level:
            return True
        rows, hits = cases.rows(cases.cover(draft.terms)), cases.labels == draft.label
        return separates(hits, hits[rows], log2(comb(items, len(draft.terms))), self._level)

    def _mine(self, cases: Cases, terms: list[Term]) -> list[Mined]:
        rows = np.arange(len(cases))
        items = (
            np.array([cases.meets(t, rows) for t in terms], bool).reshape(-1, len(cases)).T.copy()
        )
        attributes = [term.attribute for term in terms]
        bars = [self.confidence, *(bar for bar in _BARS if bar > self.confidence)]
        quick = (
            n
            for n in range(2, _LONGEST + 1)
            if sum(comb(len(terms), k + 1) for k in range(n)) <= _COMBINATIONS
        )
        longest = self.max_conditions or max(quick, default=1)
        while True:
            try:
                return [
                    mine(
                        items,
                        attributes,
                        cases.labels,
                        support=self.support,
                        confidence=bar,
                        longest=longest,
                    )
                    for bar in bars
                ]
            except MiningLimitError:
                if self.max_conditions or longest == 1:
                    raise
                longest -= 1


def _items(cases: Cases, attribute: int) -> list[Term]:
    """Each category or interval that some rows have, but not all; and unknown."""
    size, codes = cases.scales[attribute].size, cases.codes[attribute]
    edges = list(range(size + 1))
    if cases.numeric[attribute]:
        edges = [0, *_cuts(cases, attribute, np.flatnonzero(codes < size - 1)), size - 1, size]
    slots = np.arange(size)
    terms = (
        Term(attribute, ((low <= slots) & (slots < high)).tobytes())
        for low, high in pairwise(edges)
    )
    return [term for term in terms if cases.cover([term]) not in (0, cases.everyone)]


def _cuts(cases: Cases, attribute: int, rows: Array) -> list[int]:
    """Split at the best threshold while it shortens the description of the classes (Fayyad and
    Irani's criterion). Returns the first slot of each interval but the first."""
    found = scan(
        cases, rows, cases.labels[rows], ENTROPY, grouped=True, among=np.array([attribute])
    )
    if found.merit[attribute] <= 0:
        return []
    lower = found.branches(attribute)[0]
    below = cases.meets(lower, rows)
    whole, *parts = (cases.counts(r) for r in (rows, rows[below], rows[~below]))

    def code(counts: Array) -> float:
        return float(np.count_nonzero(counts) * information(counts) / counts.sum())

    delta = log2(3 ** int(np.count_nonzero(whole)) - 2) - code(whole) + sum(map(code, parts))
    if found.merit[attribute] <= log2(len(rows) - 1) + delta:
        return []
    cut = int(lower.mask[:-1].sum())
    return [*_cuts(cases, attribute, rows[below]), cut, *_cuts(cases, attribute, rows[~below])]
