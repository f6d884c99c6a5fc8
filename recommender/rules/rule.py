"""One IF-THEN rule, with the evidence for it."""

from dataclasses import dataclass

from recommender.rules.conditions import Among, Between, Facts, quoted
from recommender.rules.week import During

type Condition = Among | Between | During

# What a person's rules conclude, and the facts that say who is calling.
OUTCOME, APP = "outcome", "app"
CONTACT, CIRCLE, RELATIONSHIP = "contact", "circle", "relationship"
DIRECTION, INCOMING, OUTGOING = "direction", "incoming", "outgoing"


@dataclass(frozen=True, slots=True)
class Rule:
    """If every condition holds, `attribute` is `value`."""

    conditions: tuple[Condition, ...]
    attribute: str
    value: str
    confidence: float = 1
    support: float = 0  # `hits` as a share of all cases
    hits: int = 0  # cases that met the conditions and the conclusion
    cases: int = 0  # cases that met the conditions

    def fires(self, facts: Facts) -> bool:
        return all(c.holds(facts.get(c.attribute)) for c in self.conditions)

    def __str__(self) -> str:
        conditions = " AND ".join(map(str, self.conditions)) or "always"
        return f"IF {conditions} THEN {quoted(self.attribute)} is {quoted(self.value)}"
