"""Reasoning with one person's rules."""

from recommender.rules.expert.knowledge import KnowledgeBase
from recommender.rules.expert.matching import as_fact
from recommender.rules.expert.results import REASONS, Decision, Entry, Guesser, Step

__all__ = ["REASONS", "Decision", "Entry", "Guesser", "KnowledgeBase", "Step", "as_fact"]
