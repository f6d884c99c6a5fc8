"""Dropping conditions and rules from an ordered list, by minimum description length."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, compress
from math import comb, log2

import numpy as np
from numba import njit

from recommender.rules.bitsets import ones
from recommender.rules.tables.cases import Cases, Draft, Term
from recommender.rules.tables.scales import Bins
from recommender.rules.tables.table import Array

# Other forms of a rule, given the rows that reach it and those that the rules after it get right.
type Versions = Callable[[Draft, int, int], list[Draft]]


@dataclass(frozen=True)
class Pruner:
    """Minimises penalty · (bits to state the conditions) + (bits to list the errors)."""

    cases: Cases
    penalty: float
    shorten: bool = True  # whether conditions may be dropped, or only whole rules
    _known: dict[Term, tuple[bytes, float]] = field(default_factory=dict, init=False)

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

        facts = [self._facts(term) for term in draft.terms]
        sets = b"".join(
            [self.cases.octets(mends), self.cases.octets(spoils), *(f[0] for f in facts)]
        )
        costs, kept = np.array([price * f[1] for f in facts], float), np.ones(len(facts), bool)
        words = np.frombuffer(sets, np.int64).reshape(len(facts) + 2, -1)
        worth = _shorten(words, costs, self.shorten, kept, np.empty(len(facts)))
        return worth, Draft(tuple(compress(draft.terms, kept)), draft.label)

    def _facts(self, term: Term) -> tuple[bytes, float]:
        """The rows it covers; and the bits to name its attribute, and a threshold and its side or
        a set of categories."""
        if term not in self._known:
            scale = self.cases.scales[term.attribute]
            values = scale.size - 2
            choices = (
                2 * values if isinstance(scale, Bins) else comb(values, sum(term.slots[:values]))
            )
            bits = log2(len(self.cases.scales) * max(2, choices))
            self._known[term] = self.cases.octets(self.cases.cover([term])), bits
        return self._known[term]


@njit(cache=True, nogil=True)
def _shorten(words: Array, costs: Array, shorten: bool, kept: Array, gains: Array) -> float:
    """`words` has the rows that the rule would mend, those it would spoil, and each term's.

    Dropping a term adds just the rows that fail it and no other, so one pass prices every term.
    """
    while True:
        worth = 0.0
        for t in range(len(kept)):
            gains[t] = costs[t] if kept[t] else -1
            worth -= costs[t] if kept[t] else 0
        for w in range(words.shape[1]):
            fail_none, fail_one = words[0, w] | words[1, w], 0
            for t in range(len(kept)):
                if kept[t]:
                    fail_one = (fail_one & words[t + 2, w]) | (fail_none & ~words[t + 2, w])
                    fail_none &= words[t + 2, w]
            worth += _saved(fail_none, words[0, w])
            for t in range(len(kept) if fail_one else 0):
                if kept[t]:
                    gains[t] += _saved(fail_one & ~words[t + 2, w], words[0, w])
        best = 0
        for t in range(len(kept)):
            best = t if gains[t] > gains[best] else best
        if not shorten or len(kept) == 0 or gains[best] < 0:
            return worth
        kept[best] = False


@njit(cache=True)
def _saved(rows: int, mends: int) -> int:
    return ones(rows & mends) - ones(rows & ~mends)
