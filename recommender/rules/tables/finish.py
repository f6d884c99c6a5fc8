"""From drafts to a rule set: conditions in words, and the evidence for each rule."""

import numpy as np

from recommender.rules.rule import Condition, Rule
from recommender.rules.tables.cases import Cases, Draft, merged
from recommender.rules.tables.fuzzy import Blurs, blurred, learn_blurs
from recommender.rules.tables.ruleset import Logic, RuleSet, Shares
from recommender.rules.tables.significance import honest


def finish(drafts: list[Draft], cases: Cases, logic: Logic, *, alone: bool = False) -> RuleSet:
    """A rule's evidence is the rows it decides or, if judged `alone`, all that it covers."""
    drafts = [Draft(merged(draft.terms), draft.label) for draft in drafts]
    blurs = learn_blurs(drafts, cases) if logic == "fuzzy" else {}
    left, found = cases.everyone, []
    for draft in drafts:
        cover = cases.cover(draft.terms)
        if cover & left or not draft.terms:
            counts = cases.tally(cover if alone and draft.terms else cover & left)
            found.append(_rule(_conditions(draft, cases, blurs), counts, cases))
        left &= ~cover
    rules, shares = zip(*found, strict=True)
    return RuleSet(
        cases.target, cases.classes, cases.attributes,
        rules[:-1], shares[:-1], rules[-1], shares[-1], logic,
    )  # fmt: skip


def _conditions(draft: Draft, cases: Cases, blurs: Blurs) -> tuple[Condition, ...]:
    return tuple(blurred(cases.scales[t.attribute].condition(t.mask), blurs) for t in draft.terms)


def _rule(
    conditions: tuple[Condition, ...], counts: list[int], cases: Cases
) -> tuple[Rule, Shares]:
    total = sum(counts)
    shares = tuple(honest(n, total, p) for n, p in zip(counts, cases.prior.tolist(), strict=True))
    best = int(np.argmax(shares))
    evidence = shares[best], counts[best] / len(cases), counts[best], total
    return Rule(conditions, cases.target, cases.classes[best], *evidence), shares
