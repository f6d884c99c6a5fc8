"""The first stage: which learner looks at which view, and how far each is trusted at first."""

from collections.abc import Callable
from dataclasses import dataclass

from scipy.sparse import csr_array

from recommender.classification.examples import Examples
from recommender.classification.learners import (
    Scorer,
    centroid,
    discriminant,
    family_maxent,
    given,
    maxent,
    neighbours,
)
from recommender.classification.views import Depth, Views


@dataclass(frozen=True)
class Expert:
    learn: Callable[[csr_array, Examples], Scorer]
    view: str
    needs: Depth
    # Its weight before any held-out app has been seen: with the catalogue's own categories,
    # and with those of a taxonomy.
    trust: float = 0
    trust_in_taxonomy: float = 0

    def first_weight(self, examples: Examples, depth: Depth) -> float:
        if not examples.described:
            return self.trust
        return self.trust_in_taxonomy * (2 if depth == Depth.WORDS else 1)  # words stand alone


_EXPERTS = (
    Expert(given, "named", Depth.WORDS, 0.2, 0.4),
    Expert(maxent, "text", Depth.WORDS, 0.7, 0.6),
    Expert(centroid, "text", Depth.WORDS),
    Expert(neighbours, "keywords", Depth.WORDS),
    Expert(maxent, "cues", Depth.WORDS, 0.3),
    Expert(neighbours, "cues", Depth.WORDS),
    Expert(given, "described", Depth.MEANING, 0.2, 1.2),
    Expert(maxent, "meaning", Depth.MEANING, 0.4, 1),
    Expert(neighbours, "meaning", Depth.MEANING),
    Expert(maxent, "summary", Depth.MEANING),
    Expert(neighbours, "summary", Depth.MEANING),
    Expert(maxent, "leanings", Depth.WORDS),
    Expert(neighbours, "leanings", Depth.WORDS),
    Expert(maxent, "wording", Depth.WORDS),
    Expert(neighbours, "wording", Depth.WORDS),
    Expert(discriminant, "embeddings", Depth.MEANING),
    Expert(maxent, "topics", Depth.MEANING, 0.2),
    Expert(neighbours, "gist", Depth.MEANING),
    Expert(neighbours, "maker", Depth.WORDS),
    Expert(maxent, "permissions", Depth.NONE, 0.3),
    Expert(maxent, "contexts", Depth.NONE, 0.5),
    Expert(centroid, "contexts", Depth.NONE),
    Expert(maxent, "users", Depth.NONE, 0.5),
    Expert(neighbours, "users", Depth.NONE),
    Expert(maxent, "segments", Depth.NONE, 0.3),
)


def experts_for(views: Views, examples: Examples) -> list[Expert]:
    """Those that have something to go on."""
    experts = [
        expert
        for expert in _EXPERTS
        if views.has_entries(expert.view)
        or (expert.learn is given and expert.view in views.matrices)
    ]
    if deepest := Depth(int(views.depths.max(initial=Depth.NONE))):
        experts.append(Expert(maxent, "all", deepest))
        if len(examples.families) < len(examples.topics):
            experts.append(Expert(family_maxent, "all", deepest))
    return experts
