"""Dropping conditions and rules from an ordered list, by minimum description length."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from math import comb, log2
from operator import and_

from recommender.rules.tables.cases import Cases, Draft, Term
from recommender.rules.tables.scales import Bins

# Other forms of a rule, given the rows that reach it and those that the rules after it get right.
type Versions = Callable[[Draft, int, int], list[Draft]]


@dataclass(frozen=True)
class Pruner:
    """Minimises penalty · (bits to state the conditions) + (bits to list the errors)."""

    cases: Cases
    penalty: float
    shorten: bool = True  # whether conditions may be dropped, or only whole rules
    _bits: dict[Term, float] = field(default_factory=dict, init=False)

    def simplify(self, drafts: list[Draft]) -> list[Draft]:
        while (simpler := self.sweep(drafts)) != drafts:
            drafts = simpler
        return drafts

    def sweep(self, drafts: list[Draft], versions: Versions | None = None) -> list[Draft]:
        """From last to first, since no change to a rule alters which rows reach it."""
        cases, price = self.cases, self._price(drafts)
        *rules, default = drafts
        covers = (cases.cover(draft.terms) for draft in rules)
        reaches = list(accumulate(covers, lambda left, c: left & ~c, initial=cases.everyone))
        if left := reaches.pop():
            default = Draft((), cases.majority(left))
        kept, right = [default], cases.of_class[default.label]
        for rule in reversed(rules):
            reach = reaches.pop()
            tried = versions(rule, reach, right) if versions else [rule]
            worth, best = max(self._shortened(draft, reach, right, price) for draft in tried)
            if worth > 0:
                right = cases.overruled(right, cases.cover(best.terms), best.label)
                kept = [*kept, best] if best.terms else [best]
        return kept[::-1]

    def _price(self, drafts: list[Draft]) -> float:
        """How many errors a bit of conditions is worth. One more error takes log₂(right / wrong)
        bits to point out, so that noisy tables are pruned harder, and more to name its class."""
        right = self.cases.right(drafts).bit_count()
        odds = (right + 1) / (len(self.cases) - right + 1)
        return self.penalty / log2(max(2, odds * (len(self.cases.classes) - 1)))

    def _shortened(self, draft: Draft, reach: int, right: int, price: float) -> tuple[float, Draft]:
        """Drop the most useless term while that pays. Returns the errors saved, less the cost."""
        members = self.cases.of_class[draft.label]
        mends, spoils = reach & members & ~right, reach & right & ~members

        def saved(cover: int) -> int:
            return (cover & mends).bit_count() - (cover & spoils).bit_count()

        terms = list(draft.terms)
        covers = [self.cases.cover([term]) for term in terms]
        costs = [price * self._cost(term) for term in terms]
        worth = saved(self.cases.cover(terms)) - sum(costs)
        while terms and self.shorten:
            before = accumulate(covers, and_, initial=reach)
            after = list(accumulate(covers[:0:-1], and_, initial=reach))[::-1]
            total = sum(costs)
            without = [
                saved(b & a) - total + c for b, a, c in zip(before, after, costs, strict=False)
            ]
            if (best := max(without)) < worth:
                break
            worth, drop = best, without.index(best)
            del terms[drop], covers[drop], costs[drop]
        return worth, Draft(tuple(terms), draft.label)

    def _cost(self, term: Term) -> float:
        """The bits to name an attribute, and a threshold and its side or a set of categories."""
        if term not in self._bits:
            scale = self.cases.scales[term.attribute]
            values = scale.size - 2
            if isinstance(scale, Bins):
                choices = 2 * values
            else:
                choices = comb(values, sum(term.slots[:values]))
            self._bits[term] = log2(len(self.cases.scales) * max(2, choices))
        return self._bits[term]
