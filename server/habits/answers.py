"""The questions that a rulebook answers, with every rule spelled for its person."""

import sys
from collections.abc import Callable
from typing import Any

from recommender.rules.conditions import Facts, Value
from recommender.rules.expert import REASONS, Decision, Entry, KnowledgeBase, Proof, Step
from recommender.rules.rule import APP, CONTACT, Rule
from recommender.rules.week import DAY, DAYS, TIME, clock
from server.habits.rulebook import Rulebook
from server.live.catalogue import Catalogue, card
from workers.habits.records import label, readable

type Answer = dict[str, Any]


def decided(book: Rulebook, catalogue: Catalogue, goal: str, facts: Facts) -> Decision:
    if goal != APP:
        return book.base_for(facts).decide(goal, facts)
    return _through_the_gate(book, catalogue, lambda base: [base.decide(APP, facts)])[0]


def decision(book: Rulebook, catalogue: Catalogue, goal: str, facts: Facts) -> Answer:
    found = decided(book, catalogue, goal, facts)
    return _outcome(book, found) | {"trace": [_step(book, step) for step in found.trace]}


def apps_now(book: Rulebook, catalogue: Catalogue, facts: Facts, n: int) -> list[Answer]:
    """Those that rules name, then guesses."""
    found = _through_the_gate(book, catalogue, lambda base: base.ranked(APP, facts, n))
    apps = ((catalogue.find(str(each.value)), _outcome(book, each)) for each in found)
    return [
        card(app) | {k: v for k, v in said.items() if k != "activity"} for app, said in apps if app
    ]


def ways(book: Rulebook, catalogue: Catalogue, goal: str, value: str, facts: Facts) -> list[Answer]:
    return [
        {
            "when": [
                *map(str, readable(Rule(way.conditions, goal, value), book.numbers).conditions)
            ],
            "confidence": way.confidence,
            "proof": [_cited(book, entry) for entry in _premises_first(way.proof)],
            "unless": [_cited(book, entry) for entry in way.unless],
        }
        for way in _safe(book, catalogue, goal, facts).ways(goal, value, facts)
    ]


def timetable(book: Rulebook, catalogue: Catalogue, goal: str, facts: Facts) -> list[Answer]:
    return [
        {
            "day": DAYS[stretch.start // DAY],
            "start": clock(stretch.start % DAY),
            "end": clock(stretch.start % DAY + stretch.end - stretch.start),
            **_outcome(book, stretch.decision),
            "possible": [_cited(book, entry) for entry in stretch.possible],
        }
        for stretch in _safe(book, catalogue, goal, facts).timetable(goal, facts)
    ]


def _through_the_gate(
    book: Rulebook, catalogue: Catalogue, ask: Callable[[KnowledgeBase], list[Decision]]
) -> list[Decision]:
    """As if no rule or guess named an unsafe app. Their own need not be in the catalogue."""
    found, unsafe = ask(book.base), set[str]()
    while more := {each.value for each in found if each.value and catalogue.is_unsafe(each.value)}:
        unsafe |= more
        found = ask(book.without(APP, unsafe))
    return found


def _safe(book: Rulebook, catalogue: Catalogue, goal: str, facts: Facts) -> KnowledgeBase:
    """The same, for a question whose answer may name any of their apps."""
    if goal != APP:
        return book.base_for(facts)
    apps = {each.value for each in book.base.ranked(APP, {}, sys.maxsize)}
    apps |= {kept.rule.value for kept in book.rules.values() if kept.rule.attribute == APP}
    unsafe = {app for app in apps if app and catalogue.is_unsafe(app)}
    return book.without(APP, unsafe) if unsafe else book.base


def _outcome(book: Rulebook, found: Decision) -> Answer:
    return {
        "activity": found.value,
        "confidence": found.confidence,
        "source": found.source,
        "rule": found.entry and _cited(book, found.entry),
    }


def _cited(book: Rulebook, entry: Entry) -> Answer:
    return {"id": entry.id, "rule": book.text(entry.rule), "activity": entry.rule.value}


def _premises_first(proof: Proof) -> list[Entry]:
    return [*(entry for each in proof.premises for entry in _premises_first(each)), proof.entry]


def _step(book: Rulebook, step: Step) -> Answer:
    value, rule = (
        _spelled(book, step.attribute, step.value),
        step.entry and _cited(book, step.entry),
    )
    claim = f"{step.attribute} is {value}"
    stated = f"{rule['rule']} ({step.confidence:.0%})" if rule else ""
    match step.kind:
        case "given":
            text = f"Given: {claim}"
        case "fired":
            text = f"Fired: {stated}"
        case "agreed":
            text = f"Agrees: {stated}"
        case "lost":
            assert step.to and step.why
            text = f"Lost: {stated}, to {book.text(step.to.rule)}, which {REASONS[step.why]}"
        case "unmatched":
            text = f"No rule fires for {step.attribute}"
        case "guessed":
            text = f"Best guess: {claim} ({step.confidence:.0%})"
    said = {"attribute": step.attribute, "value": value, "confidence": step.confidence}
    return {"kind": step.kind, "text": text, **said, "rule": rule}


def _spelled(book: Rulebook, attribute: str, value: Value | None) -> str | None:
    if isinstance(value, str) and attribute == CONTACT:
        return label(value, book.numbers) if value in book.numbers else "somebody new"
    if isinstance(value, str):
        return value
    if value is not None and attribute == TIME:
        return f"{DAYS[int(value) // DAY]} {clock(int(value) % DAY)}"
    return None if value is None else f"{value:.15g}"
