"""What the engine is given, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from recommender.rules.conditions import Facts, Value
from recommender.rules.rule import Condition, Rule

type Guesser = Callable[[Facts], list[tuple[str, float]]]  # values and probabilities, best first
type Why = Literal["own", "specific", "listed", "newer", "confidence", "support", "tie"]

# Each completes "It lost to that rule, which ...".
REASONS: dict[Why, str] = {
    "own": "is the person's own",
    "specific": "is more specific",
    "listed": "is a known exception to it",
    "newer": "is newer",
    "confidence": "has more confidence",
    "support": "has more support",
    "tie": "is as good, and comes first",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """A rule in a knowledge base."""

    id: str
    rule: Rule
    own: bool = False  # written by the person, not learned
    overrides: tuple[str, ...] = ()  # the ids of the rules that it is an exception to


@dataclass(frozen=True, slots=True)
class Step:
    """One line of a trace.

    given: the caller said so. fired: `entry` settled the attribute. agreed: `entry` says the same.
    lost: `entry` says otherwise, and lost `to` another. unmatched: no rule fired for the goal.
    guessed: the guesser's answer.
    """

    kind: Literal["given", "fired", "agreed", "lost", "unmatched", "guessed"]
    attribute: str
    value: Value | None = None
    confidence: float = 1
    entry: Entry | None = None
    to: Entry | None = None
    why: Why | None = None


@dataclass(frozen=True, slots=True)
class Decision:
    value: str | None
    confidence: float
    source: Literal["rule", "guess", "none"]
    entry: Entry | None
    trace: tuple[Step, ...]
    derived: Facts  # what rules concluded on the way, without the goal


@dataclass(frozen=True, slots=True)
class Proof:
    """A rule, and the proofs of those of its conditions that other rules conclude."""

    entry: Entry
    premises: tuple[Proof, ...]


@dataclass(frozen=True, slots=True)
class Way:
    """One way for a goal to take a value."""

    conditions: tuple[Condition, ...]  # still needed, beyond the facts given
    confidence: float
    proof: Proof
    unless: tuple[Entry, ...]  # rules that could fire as well, and would beat one in the proof
    example: Facts  # with these, the rule at the top of the proof fires


@dataclass(frozen=True, slots=True)
class Stretch:
    """start <= minute of the week < end, within one day."""

    start: int
    end: int
    decision: Decision  # in its middle, which matters only to a guess
    possible: tuple[Entry, ...]  # would decide given further facts, best first
