"""A person's rules, and the answers that they give."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypedDict

from vouch_client.events import iso_time
from vouch_client.results import Card

type Subject = Literal["calls", "usage"]


class Facts(TypedDict, total=False):
    time: datetime | str | None
    contact: str | None
    location: str | None
    relationship: str | None
    direction: Literal["incoming"] | None
    context: Mapping[str, str | bool | float] | None


@dataclass(frozen=True)
class Rule:
    """A rule of the person's own has no `support`, `hits` or `cases`."""

    id: str
    rule: str
    attribute: str
    value: str
    confidence: float
    support: float | None
    hits: int | None
    cases: int | None
    origin: str
    state: str


@dataclass(frozen=True)
class EditedRule(Rule):
    """`doubts` say what looks misspelt. The rule is stored all the same."""

    doubts: tuple[str, ...]


@dataclass(frozen=True)
class Rules:
    """`confidence` is their threshold. `remarks` say why calls or usage have no learned rule."""

    confidence: float
    items: tuple[Rule, ...]
    remarks: Mapping[str, str] = field(hash=False)


@dataclass(frozen=True)
class Cited:
    id: str
    rule: str
    activity: str


@dataclass(frozen=True)
class Step:
    kind: str
    text: str
    attribute: str
    value: str | None
    confidence: float
    rule: Cited | None


@dataclass(frozen=True)
class Decision:
    """`source` is `rule`, `guess` if no rule fired, or `none` with nothing to guess from."""

    activity: str | None
    confidence: float
    source: str
    rule: Cited | None
    trace: tuple[Step, ...]


@dataclass(frozen=True)
class LikelyApp(Card):
    confidence: float
    source: str
    rule: Cited | None


@dataclass(frozen=True)
class LikelyApps:
    items: tuple[LikelyApp, ...]


@dataclass(frozen=True)
class Way:
    when: tuple[str, ...]
    confidence: float
    proof: tuple[Cited, ...]
    unless: tuple[Cited, ...]


@dataclass(frozen=True)
class Ways:
    items: tuple[Way, ...]


@dataclass(frozen=True)
class Stretch:
    """`possible` has the rules that would decide, given further facts."""

    day: str
    start: str
    end: str
    activity: str | None
    confidence: float
    source: str
    rule: Cited | None
    possible: tuple[Cited, ...]


@dataclass(frozen=True)
class Timetable:
    items: tuple[Stretch, ...]


@dataclass(frozen=True)
class Contact:
    contact: str
    calls: int
    first: datetime | None
    last: datetime | None
    relationship: str | None
    circle: str | None


@dataclass(frozen=True)
class Contacts:
    items: tuple[Contact, ...]


def question(facts: Facts) -> dict[str, Any]:
    """The server refuses a name that it does not know."""
    time = facts.get("time")
    time = iso_time(time) if isinstance(time, datetime) else time
    return {**facts, "time": time, "context": dict(facts.get("context") or {})}
