"""Reasoning with one person's rules."""

from recommender.rules.errors import RuleError
from recommender.rules.expert.editing import respelled, same_habit
from recommender.rules.expert.knowledge import KnowledgeBase
from recommender.rules.expert.language import parse
from recommender.rules.expert.matching import as_fact
from recommender.rules.expert.results import (
    REASONS,
    Decision,
    Entry,
    Guesser,
    Proof,
    Step,
    Stretch,
    Way,
)
from recommender.rules.expert.stored import conditions_from_json, conditions_to_json
from recommender.rules.expert.times import parse_moment

__all__ = [
    "REASONS",
    "Decision",
    "Entry",
    "Guesser",
    "KnowledgeBase",
    "Proof",
    "RuleError",
    "Step",
    "Stretch",
    "Way",
    "as_fact",
    "conditions_from_json",
    "conditions_to_json",
    "parse",
    "parse_moment",
    "respelled",
    "same_habit",
]
