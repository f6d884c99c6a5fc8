"""A rule as it is stored, and as its person reads it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

import orjson

from graph.activities import ID_SEPARATOR
from graph.contacts import HASHED
from graph.rules import ERASED
from graph.stores.base import Row
from recommender.rules.conditions import Among
from recommender.rules.expert import conditions_from_json, conditions_to_json, respelled
from recommender.rules.rule import CIRCLE, CONTACT, Condition, Rule

ID_LENGTH = 10
_EVIDENCE = ("confidence", "support", "hits", "cases")

type Numbers = Mapping[str, int]  # of a person's contacts, by hash


@dataclass(frozen=True, slots=True)
class Kept:
    id: str
    rule: Rule
    origin: Literal["learned", "own"] = "learned"
    state: Literal["active", "disabled", "deleted"] = "active"
    overrides: tuple[str, ...] = ()
    edited: datetime | None = None  # training leaves an edited rule alone

    @classmethod
    def from_row(cls, row: Row) -> Self:
        conditions = conditions_from_json(orjson.loads(row["conditions"]))
        evidence = {name: row[name] for name in _EVIDENCE}
        rule = Rule(conditions, row["attribute"], row["value"], **evidence)
        id, overrides = row["id"].rpartition(ID_SEPARATOR)[2], tuple(row["overrides"] or ())
        return cls(id, rule, row["origin"], row["state"], overrides, row["edited"])

    def row(self, user: str, numbers: Numbers) -> Row:
        return {
            "id": f"{user}{ID_SEPARATOR}{self.id}",
            "user": user,
            "text": str(readable(self.rule, numbers)),
            "conditions": orjson.dumps(conditions_to_json(self.rule.conditions)).decode(),
            **{name: getattr(self.rule, name) for name in ("attribute", "value", *_EVIDENCE)},
            "origin": self.origin,
            "state": self.state,
            "overrides": [*self.overrides] or None,
            "edited": self.edited,
        }


def label(contact: str, numbers: Numbers) -> str:
    """A hash says nothing to a reader, and differs between installations."""
    if contact in numbers:
        return f"#{numbers[contact]}"
    return contact if contact == ERASED else HASHED + contact


def readable(rule: Rule, numbers: Numbers) -> Rule:
    rule = respelled(rule, CONTACT, lambda contact: label(contact, numbers))
    return replace(rule, conditions=tuple(map(_by_number, rule.conditions)))


def learned_id(rule: Rule, numbers: Numbers) -> str:
    text = str(readable(rule, numbers)).encode()
    return hashlib.blake2b(text, digest_size=ID_LENGTH // 2).hexdigest()


def circles(rules: Iterable[Rule]) -> dict[str, tuple[str, ...]]:
    """The members of each circle that these learned rules define."""
    return {
        rule.value: condition.values
        for rule in rules
        if rule.attribute == CIRCLE
        for condition in rule.conditions
        if isinstance(condition, Among)
    }


def spelled_out(rule: Rule, members: Mapping[str, Sequence[str]]) -> Rule:
    """With its members in place of a learned circle, which training may rename or regroup."""

    def expanded(test: Condition) -> Condition:
        if not (isinstance(test, Among) and test.attribute == CIRCLE and test.values):
            return test
        if not all(name in members for name in test.values):
            return test
        contacts = sorted({contact for name in test.values for contact in members[name]})
        return Among(CONTACT, tuple(contacts), test.negated)

    return replace(rule, conditions=tuple(map(expanded, rule.conditions)))


def _by_number(test: Condition) -> Condition:
    if isinstance(test, Among) and test.attribute == CONTACT:
        return replace(test, values=tuple(sorted(test.values, key=lambda v: (len(v), v))))
    return test
