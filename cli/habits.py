"""A person's rules and their answers, as tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from cli.output import say, show, show_json
from graph.files import Reading
from graph.installation import Installation
from server.habits.answers import Answer
from server.habits.listing import rule_item
from server.habits.predictions import predictions
from server.habits.rulebook import Rulebook, Subject, rulebook
from server.live.catalogue import Catalogue

_GROUNDS = ("confidence", "source", "rule")
_RULES = ("id", "support", "confidence", "hits", "cases", "origin", "state", "rule")
CONTACTS = ("contact", "calls", "first", "last", "relationship", "circle")
APPS = ("app", "name", *_GROUNDS)
WAYS = ("confidence", "when", "proof", "unless")
STRETCHES = ("day", "start", "end", "activity", *_GROUNDS, "possible")


@contextmanager
def opened(user: str) -> Iterator[tuple[Installation, Rulebook]]:
    with Installation() as site:
        yield site, rulebook(site, user)


def catalogue(site: Installation) -> Catalogue:
    return Catalogue(site.store, None)


def show_items(items: Sequence[Answer], columns: Sequence[str], format: str) -> None:
    """JSON has them whole. Elsewhere a cited rule is its text."""
    if format == "json":
        show_json(items)
    else:
        show(
            pl.DataFrame({name: [_flat(item[name]) for item in items] for name in columns}), format
        )


def show_rules(listed: Answer, format: str) -> None:
    show_items(listed["items"], _RULES, format)
    for subject, remark in listed["remarks"].items():
        say(f"No learned rule for {subject}. {remark}")


def show_rule(site: Installation, user: str, id: str, format: str) -> None:
    book = rulebook(site, user)
    show_items([rule_item(book, book.rule(id))], _RULES, format)


def show_decision(decision: Answer, format: str) -> None:
    steps = [step["text"] for step in decision["trace"]]
    if format == "json":
        show_json(decision)
    elif format == "csv":
        show_items([decision | {"trace": steps}], ("activity", *_GROUNDS, "trace"), format)
    else:
        show_items([decision], ("activity", *_GROUNDS), format)
        print()
        show(pl.DataFrame({"trace": steps}), format)


def show_predictions(subject: Subject, reading: Reading, format: str) -> None:
    with Installation() as site:
        rows = predictions(site, catalogue(site), subject, reading)
    show(rows, format, ("user", "activity", *_GROUNDS))
    if count := rows.filter(source="none").height:
        say(f"{count:,} rows have no answer: nothing of their users' {subject} has been learned.")


def _flat(value: Any) -> Any:
    if isinstance(value, list):
        return pl.Series([*map(_flat, value)], dtype=pl.String)
    return value["rule"] if isinstance(value, dict) else value
