"""A person's rules and their answers, as tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import polars as pl

from cli.output import say, show, show_json
from graph.files import Reading
from graph.installation import Installation
from server.habits.answers import Answer
from server.habits.listing import edited_item
from server.habits.predictions import predictions
from server.habits.rulebook import Rulebook, Subject, rulebook
from server.live.catalogue import Catalogue

_GROUNDS = ("confidence", "source", "rule")
_RULES = ("id", "support", "confidence", "hits", "cases", "origin", "state", "rule")
CONTACTS = ("contact", "calls", "first", "last", "relationship", "circle")
APPS = ("app", "name", *_GROUNDS)
_WAYS = ("confidence", "when", "proof", "unless")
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
    show_items([rule := edited_item(site, user, id)], _RULES, format)
    for doubt in rule["doubts"]:
        say(doubt)


def show_ways(ways: Sequence[Answer], format: str) -> None:
    """A table has a line for each rule of a way."""
    if format != "table":
        show_items(ways, _WAYS, format)
        return
    lines = []
    for way in ways:
        lines.append(
            f"{way['confidence']:4.0%} when {' and '.join(way['when']) or 'nothing more holds'}"
        )
        lines += (f"     by {rule['rule']}" for rule in way["proof"])
        lines += (f"     unless {rule['rule']}" for rule in way["unless"])
    show(pl.DataFrame({"ways": lines}, {"ways": pl.String}), format)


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
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return value["rule"] if isinstance(value, dict) else value
