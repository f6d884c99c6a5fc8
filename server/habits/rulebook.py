"""All that the graph holds of one person's rules, ready to decide with."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal
from zoneinfo import ZoneInfo

import orjson

from graph.errors import NotFound
from graph.installation import Installation
from graph.records import HABITS
from graph.rules import DEFAULT_CONFIDENCE, contact_numbers
from graph.schema import RULE, USED, USER
from graph.stores import Transaction
from recommender.rules.conditions import Facts
from recommender.rules.expert import Entry, KnowledgeBase
from recommender.rules.habits.guesses import Guesser
from recommender.rules.rule import APP, DIRECTION, INCOMING, OUTCOME, OUTGOING, Rule
from workers.habits.records import Kept, Numbers, circles, readable

type Subject = Literal["calls", "usage"]

GOALS: dict[Subject, str] = {"calls": OUTCOME, "usage": APP}


@dataclass(frozen=True)
class Rulebook:
    user: str
    known: bool
    zone: ZoneInfo
    confidence: float
    rules: Mapping[str, Kept]  # by id: their own, newest first, then learned ones by confidence
    numbers: Numbers
    guessers: Mapping[str, Guesser]
    remarks: Mapping[str, str]  # why a goal has no learned rule

    @cached_property
    def base(self) -> KnowledgeBase:
        return self.without(APP, ())

    @cached_property
    def contacts(self) -> dict[int, str]:
        return {number: contact for contact, number in self.numbers.items()}

    @cached_property
    def circles(self) -> dict[str, tuple[str, ...]]:
        """Those that training alone defines."""
        own = {(k.rule.attribute, k.rule.value) for k in self.rules.values() if k.origin == "own"}
        learned = (kept.rule for kept in self.rules.values() if not kept.edited)
        return circles(rule for rule in learned if (rule.attribute, rule.value) not in own)

    def rule(self, id: str) -> Kept:
        if id not in self.rules:
            raise NotFound("This person has no such rule. Training may have replaced it.")
        return self.rules[id]

    def text(self, rule: Rule) -> str:
        return str(readable(rule, self.numbers))

    def base_for(self, facts: Facts) -> KnowledgeBase:
        return self._incoming if facts.get(DIRECTION) == INCOMING else self.base

    def without(self, goal: str, values: Collection[str]) -> KnowledgeBase:
        """As if no rule concluded these values, and they were never guessed."""
        entries = [
            Entry(kept.id, kept.rule, kept.origin == "own", kept.overrides)
            for kept in self.rules.values()
            if kept.state == "active"
            and not (kept.rule.attribute == goal and kept.rule.value in values)
        ]
        guessers = {name: guesser.shares for name, guesser in self.guessers.items()}
        if values and goal in guessers:
            return KnowledgeBase(entries, guessers | {goal: partial(self._others, goal, values)})
        return KnowledgeBase(entries, guessers)

    @cached_property
    def _incoming(self) -> KnowledgeBase:
        return self.without(OUTCOME, [OUTGOING])

    def _others(self, goal: str, values: Collection[str], facts: Facts) -> list[tuple[str, float]]:
        """Where outgoing is ruled out, the rest grow. A withheld app is still used."""
        shares = self.guessers[goal].shares(facts)
        left = 1 - sum(share for value, share in shares if value in values and goal == OUTCOME)
        return [(value, share / left) for value, share in shares if value not in values]


def rulebook(site: Installation, user: str) -> Rulebook:
    if not (book := site.store.read(lambda tx: read_rulebook(site, tx, user))).known:
        raise NotFound(f'There is no user "{user}".')
    return book


def read_rulebook(site: Installation, tx: Transaction, user: str) -> Rulebook:
    """That of somebody unknown is empty."""
    person, record = tx.one(USER, user) or {}, tx.one(HABITS, user)
    learned = orjson.loads(record["guesses"]) if record else {}
    guessers = {goal: Guesser.from_json(part["guesser"]) for goal, part in learned.items()}
    if APP not in guessers:
        used = tx.neighbours(USED, [user], ("target", "count")).sort("target").rows()
        if totals := {app: count for app, count in used if count}:
            guessers[APP] = Guesser.from_totals(totals)
    rows = tx.find(RULE, "user", [user]).iter_rows(named=True)
    return Rulebook(
        user,
        bool(person),
        ZoneInfo(person["timezone"]) if person.get("timezone") else site.settings.timezone,
        person.get("rule_confidence") or DEFAULT_CONFIDENCE,
        {kept.id: kept for kept in sorted(map(Kept.from_row, rows), key=_turn)},
        contact_numbers(tx, [user])[user],
        guessers,
        {goal: part["remark"] for goal, part in learned.items()},
    )


def _turn(kept: Kept) -> tuple[object, ...]:
    if kept.origin == "own" and kept.edited:
        return 0, -kept.edited.timestamp(), kept.id
    rule = kept.rule
    return 1, rule.attribute not in GOALS.values(), -rule.confidence, -rule.support, kept.id
