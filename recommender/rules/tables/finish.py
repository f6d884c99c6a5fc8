"""From drafts to a rule set: conditions in words, and the evidence for each rule."""

import numpy as np

from recommender.rules.rule import Condition, Rule
from recommender.rules.tables.calibration import Doubt
from recommender.rules.tables.cases import Cases, Draft, merged
from recommender.rules.tables.fuzzy import Blurs, blurred, learn_blurs
from recommender.rules.tables.ruleset import Logic, RuleSet, Shares


def finish(
    drafts: list[Draft], cases: Cases, logic: Logic, doubt: Doubt, *, alone: bool = False
) -> RuleSet:
    """A rule's shares come from the rows it decides. So do its class, hits and cases, unless it is
    judged `alone`, on all that it covers."""
    drafts = [Draft(merged(draft.terms), draft.label) for draft in drafts]
    blurs = learn_blurs(drafts, cases) if logic == "fuzzy" else {}
    left, found = cases.everyone, []
    for draft in drafts:
        cover = cases.cover(draft.terms)
        if cover & left or not draft.terms:
            decided = cases.tally(cover & left)
            counts = cases.tally(cover) if alone and draft.terms else decided
            found.append(_rule(_conditions(draft, cases, blurs), counts, decided, cases, doubt))
        left &= ~cover
    rules, shares = zip(*found, strict=True)
    tested = {condition.attribute for rule in rules for condition in rule.conditions}
    return RuleSet(
        cases.target, cases.classes, cases.attributes,
        rules[:-1], shares[:-1], rules[-1], shares[-1], logic,
        {name: values for name, values in cases.seen.items() if name in tested},
    )  # fmt: skip


def _conditions(draft: Draft, cases: Cases, blurs: Blurs) -> tuple[Condition, ...]:
    return tuple(blurred(cases.scales[t.attribute].condition(t.mask), blurs) for t in draft.terms)


def _rule(
    conditions: tuple[Condition, ...],
    counts: list[int],
    decided: list[int],
    cases: Cases,
    doubt: Doubt,
) -> tuple[Rule, Shares]:
    best = int(np.argmax(counts + cases.prior))
    shares = tuple(doubt.shares(np.array([decided]), cases.prior, np.array([best]))[0].tolist())
    evidence = shares[best], counts[best] / len(cases), counts[best], sum(counts)
    return Rule(conditions, cases.target, cases.classes[best], *evidence), shares
