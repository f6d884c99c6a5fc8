"""Separate and conquer: grow a rule for one class, set aside the rows it covers, and repeat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from recommender.rules.tables.cases import Cases, Draft, Term
from recommender.rules.tables.scan import FOIL, PRECISION, scan
from recommender.rules.tables.significance import honest, separates
from recommender.rules.tables.simplify import Pruner

_PATIENCE = 3  # rules in a row that may fail to pay before a class is given up


@dataclass(frozen=True)
class Grower:
    """How to grow one rule."""

    cases: Cases
    measure: int
    least: int
    longest: int
    level: float | None  # of significance, that a term must reach

    def grow(self, wanted: int, unwanted: int, terms: tuple[Term, ...] = ()) -> tuple[Term, ...]:
        """Add the best term until no unwanted row is covered, or no term helps."""
        cases = self.cases
        cover = cases.cover(terms)
        good, bad = cases.rows(wanted & cover), cases.rows(unwanted & cover)
        rows, labels = np.concatenate([bad, good]), np.repeat([0, 1], [len(bad), len(good)])
        z = -ndtri(self.level / 2) if self.level else 0
        while len(terms) < self.longest and 0 < labels.sum() < len(rows) and cases.scales:
            foil = self.measure == FOIL
            found = scan(cases, rows, labels, self.measure, grouped=foil, least=self.least, z=z)
            best = int((found.merit - found.cost * foil).argmax())
            if found.merit[best] == -np.inf:
                break
            term = found.branches(best)[0]
            kept = cases.meets(term, rows)
            if self.level and not separates(labels, labels[kept], found.cost[best], self.level):
                break
            terms, rows, labels = (*terms, term), rows[kept], labels[kept]
        return terms


def prism(cases: Cases, least: int, longest: int, level: float | None, most: int) -> list[Draft]:
    """Cover each class against all other rows, then put the surest rules first.

    A rule that cannot be made pure is a clash. It is kept if its class is the commonest it covers.
    """
    grower = Grower(cases, PRECISION, least, longest, level)
    rated: list[tuple[float, Draft]] = []
    for label, members in enumerate(cases.of_class):
        wanted = members
        for _ in range(most):
            if not (terms := grower.grow(wanted, cases.everyone ^ members)):
                break
            cover = cases.cover(terms)
            if cases.majority(cover & (wanted | ~members)) == label:
                share = honest((cover & members).bit_count(), cover.bit_count(), cases.prior[label])
                rated.append((share, Draft(terms, label)))
            wanted &= ~cover
    return closed(cases, [draft for _, draft in sorted(rated, key=lambda r: -r[0])[:most]])


def closed(cases: Cases, drafts: list[Draft]) -> list[Draft]:
    """These rules and a default: the commonest class of the rows that none covers."""
    left = cases.everyone
    for draft in drafts:
        left &= ~cases.cover(draft.terms)
    return [*drafts, Draft((), cases.majority(left))]


def ripper(grower: Grower, most: int) -> list[Draft]:
    """Cover the classes from the rarest up, each against the commoner; the last is the default."""
    cases, left = grower.cases, grower.cases.everyone
    *order, commonest = np.argsort(cases.prior, kind="stable").tolist()
    drafts: list[Draft] = []
    later = cases.everyone
    for done, label in enumerate(order):
        later ^= cases.of_class[label]
        wanted, failures = left & cases.of_class[label], 0
        quota = len(drafts) + max(1, (most - len(drafts)) // (len(order) - done))
        while wanted and failures < _PATIENCE and len(drafts) < min(quota, most):
            if not (terms := grower.grow(wanted, left & later)):
                break
            cover = cases.cover(terms)
            if (cover & wanted).bit_count() > (cover & left & later).bit_count():
                drafts.append(Draft(terms, label))
                left, failures = left & ~cover, 0
            else:
                failures += 1
            wanted &= ~cover
    return [*drafts, Draft((), commonest)]


def revised(drafts: list[Draft], grower: Grower, pruner: Pruner) -> list[Draft]:
    """Grow each rule again, afresh and from where it stands, on just the rows whose fate it
    decides. Keep whichever version gives the shortest description."""
    cases = grower.cases

    def versions(draft: Draft, reach: int, right: int) -> list[Draft]:
        members = cases.of_class[draft.label]
        wanted, unwanted = reach & members & ~right, reach & right & ~members
        grown = (grower.grow(wanted, unwanted, start) for start in ((), draft.terms))
        return [Draft(terms, draft.label) for terms in dict.fromkeys([draft.terms, *grown])]

    return pruner.simplify(pruner.sweep(drafts, versions))
