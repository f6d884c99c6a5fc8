"""A person's rules and contacts, as they are shown."""

from typing import Any

from graph.installation import Installation
from graph.rules import numbered_contacts
from recommender.rules.rule import CIRCLE, CONTACT, OUTCOME, RELATIONSHIP
from server.habits.doubts import doubts
from server.habits.rulebook import GOALS, Rulebook, Subject, rulebook
from workers.habits.records import Kept, label

_UNLEARNED = {
    "calls": "No calls with an outcome have been learned from.",
    "usage": "No usage with a time, a place or other context has been learned from.",
}


def rule_item(book: Rulebook, kept: Kept) -> dict[str, Any]:
    """A rule of their own has no evidence, and is certain."""
    rule, learned = kept.rule, kept.origin == "learned"
    return {
        "id": kept.id,
        "rule": book.text(rule),
        "attribute": rule.attribute,
        "value": rule.value,
        "confidence": rule.confidence,
        **{n: getattr(rule, n) if learned else None for n in ("support", "hits", "cases")},
        "origin": kept.origin,
        "state": kept.state,
    }


def edited_item(site: Installation, user: str, id: str) -> dict[str, Any]:
    """A rule that has just been written, with any `doubts` about its spelling."""
    book = rulebook(site, user)
    kept = book.rule(id)
    found = doubts(site, book, kept.rule) if (kept.origin, kept.state) == ("own", "active") else []
    return rule_item(book, kept) | {"doubts": found}


def rule_list(book: Rulebook, subject: Subject | None, deleted: bool = False) -> dict[str, Any]:
    """For a subject: its rules, and those that they rest on. `remarks` say why it has none."""
    subjects = [subject] if subject else [*GOALS]
    wanted = _behind(book, GOALS[subject]) if subject else None
    rules = [kept for kept in book.rules.values() if deleted or kept.state != "deleted"]
    remarks = {each: _remark(book, each) for each in subjects}
    return {
        "confidence": book.confidence,
        "items": [rule_item(book, k) for k in rules if not wanted or k.rule.attribute in wanted],
        "remarks": {each: remark for each, remark in remarks.items() if remark},
    }


def contact_list(site: Installation, book: Rulebook) -> list[dict[str, Any]]:
    """What tells a person who each number is, since neither names nor numbers are stored."""
    contacts = site.store.read(lambda tx: numbered_contacts(tx, [book.user]))
    return [
        {
            "contact": label(id, {id: number}),
            "calls": count,
            "first": first and first.astimezone(book.zone),
            "last": last and last.astimezone(book.zone),
            **{name: _concluded(book, name, id) for name in (RELATIONSHIP, CIRCLE)},
        }
        for id, number, count, first, last in contacts[
            "target", "number", "count", "first", "last"
        ].rows()
    ]


def _concluded(book: Rulebook, attribute: str, contact: str) -> str | None:
    return book.base.decide(attribute, {CONTACT: contact}).value


def _behind(book: Rulebook, goal: str) -> set[str]:
    """All but the other goal, since a rule may be written before the one that will use it."""
    others = {*GOALS.values(), *(() if goal == OUTCOME else (CIRCLE, RELATIONSHIP))} - {goal}
    return {goal, *(kept.rule.attribute for kept in book.rules.values())} - others


def _remark(book: Rulebook, subject: Subject) -> str:
    goal = GOALS[subject]
    rules = [k for k in book.rules.values() if (k.origin, k.rule.attribute) == ("learned", goal)]
    if not rules:
        return book.remarks.get(goal, _UNLEARNED[subject])
    return "Every learned rule is deleted." if all(k.state == "deleted" for k in rules) else ""
