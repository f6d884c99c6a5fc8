"""Divide and conquer: ID3, C4.5, random trees, and PART's partial trees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.rules.tables.cases import Cases, Draft, Term
from recommender.rules.tables.scan import ENTROPY, Scan, scan
from recommender.rules.tables.significance import information, pessimistic_errors, significant
from recommender.rules.tables.table import Array


class Leaf(NamedTuple):
    draft: Draft
    size: int
    errors: float  # pessimistic


@dataclass(frozen=True)
class Tree:
    """How to grow one."""

    cases: Cases
    ratio: bool  # choose by gain ratio, not gain
    grouped: bool
    least: int
    deepest: int
    level: float | None  # of significance, that a split must reach
    collapse: bool  # replace a subtree by a leaf that is pessimistically no worse
    rng: np.random.Generator | None = None  # to choose each split among √attributes

    def leaves(
        self, rows: Array, path: tuple[Term, ...] = (), *, partial: bool = False
    ) -> list[Leaf]:
        """A partial tree takes the purest branch first, and ends at one that stays split."""
        counts = self.cases.counts(rows)
        label = int((counts + self.cases.prior).argmax())
        errors = len(rows) - int(counts[label])
        leaf = Leaf(Draft(path, label), len(rows), pessimistic_errors(errors, len(rows)))
        terms = self._split(rows, counts) if errors and len(path) < self.deepest else []
        branches = [(term, rows[self.cases.meets(term, rows)]) for term in terms]
        if partial:
            branches.sort(key=lambda b: information(self.cases.counts(b[1])) / len(b[1]))
        leaves: list[Leaf] = []
        for term, part in branches:
            leaves += self.leaves(part, (*path, term), partial=partial)
            if partial and len(leaves[-1].draft.terms) > len(path) + 1:
                return leaves
        if not leaves or (self.collapse and leaf.errors <= sum(x.errors for x in leaves) + 0.1):
            return [leaf]
        return leaves

    def _split(self, rows: Array, counts: Array) -> list[Term]:
        for among in self._candidates():
            found = scan(
                self.cases, rows, self.cases.labels[rows], ENTROPY,
                grouped=self.grouped, least=self.least, among=among,
            )  # fmt: skip
            if found.merit.max(initial=-np.inf) > -np.inf:
                break
        else:
            return []
        best = self._choose(found)
        terms = found.branches(best)
        freedom = (len(terms) - 1) * (int(np.count_nonzero(counts)) - 1)
        if self.level and not significant(found.merit[best], freedom, found.cost[best], self.level):
            return []
        return terms

    def _candidates(self) -> list[Array | None]:
        if self.rng is None:
            return [None]
        width = len(self.cases.scales)
        return [self.rng.permutation(width)[: round(width**0.5)], None]

    def _choose(self, found: Scan) -> int:
        """C4.5 charges a test for those it was picked from, and takes the best ratio among gains of
        at least the average."""
        if not self.ratio:
            return int(found.merit.argmax())
        gain = found.merit - found.cost
        useful = np.flatnonzero(gain > 1e-9)
        if not len(useful):
            return int(gain.argmax())
        good = useful[gain[useful] >= gain[useful].sum() / len(useful) - 1e-9]
        return int(good[(gain[good] / found.spread[good]).argmax()])


def whole(tree: Tree, most: int) -> list[Draft]:
    """A rule for each leaf, with rarer classes first. If there are too many, those go that the
    default makes needless, and then the smallest."""
    cases = tree.cases
    leaves, default = tree.leaves(np.arange(len(cases))), cases.majority(cases.everyone)
    leaves = sorted(leaves, key=lambda x: (x.draft.label == default, -x.size))[:most]
    leaves.sort(key=lambda x: (cases.prior[x.draft.label], x.draft.label, x.errors / x.size))
    return [*(x.draft for x in leaves if x.draft.terms), Draft((), default)]


def part(tree: Tree, most: int) -> list[Draft]:
    """Make a rule of a partial tree's largest leaf, and start again on the rows it leaves."""
    cases, left = tree.cases, tree.cases.everyone
    drafts: list[Draft] = []
    while len(drafts) < most:
        draft = max(tree.leaves(cases.rows(left), partial=True), key=lambda x: x.size).draft
        if not draft.terms:
            break
        drafts.append(draft)
        left &= ~cases.cover(draft.terms)
    return [*drafts, Draft((), cases.majority(left))]
