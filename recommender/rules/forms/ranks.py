"""Which rules and attributes carry a rule set."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recommender.rules.rule import Rule


class Importance(NamedTuple):
    attribute: str
    weight: float  # they add up to 1
    rules: int  # that test it


def rank_rules(rules: Sequence[Rule]) -> list[int]:
    """Positions, weightiest first. A rule weighs its hits times its confidence."""
    return sorted(range(len(rules)), key=lambda position: -_weight(rules[position]))


def rank_attributes(rules: Sequence[Rule]) -> list[Importance]:
    """Weightiest first. Each rule's weight is split evenly among the attributes that it tests."""
    weights: dict[str, float] = {}
    uses = Counter[str]()
    for rule in rules:
        tested = dict.fromkeys(condition.attribute for condition in rule.conditions)
        uses.update(list(tested))
        for name in tested:
            weights[name] = weights.get(name, 0) + _weight(rule) / len(tested)
    total = sum(weights.values()) or 1
    ranked = sorted(weights, key=lambda name: (-weights[name], name))
    return [Importance(name, weights[name] / total, uses[name]) for name in ranked]


def _weight(rule: Rule) -> float:
    return rule.hits * rule.confidence
