"""A decision for each row of a table of moments. No row knows of another."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from graph.circumstances import with_circumstances
from graph.clock import place_naive_times, with_local_time, with_zones
from graph.contacts import hide_numbers
from graph.errors import InvalidInput
from graph.files import Reading
from graph.installation import Installation
from graph.stores import Transaction
from graph.tables import CALLS, USAGE, Column, Kind, Table
from recommender.rules.conditions import Facts
from recommender.rules.rule import CONTACT, RELATIONSHIP
from recommender.rules.week import TIME, minute_of_week
from server.habits.answers import decided
from server.habits.facts import circumstances, stated
from server.habits.rulebook import GOALS, Rulebook, Subject, read_rulebook
from server.live.catalogue import Catalogue

_ASKED = ("user", "time", "location", CONTACT)
_ANSWER = pl.Schema(
    {
        "activity": pl.String(),
        "confidence": pl.Float64(),
        "rule": pl.String(),
        "source": pl.String(),
        "rule_id": pl.String(),
    }
)


def _questions(table: Table) -> Table:
    """Only `user` is needed. What tells the answer is known by name, and may hold anything."""
    columns = (
        Column(c.name, c.kind if c.name in _ASKED else Kind.TEXT, c.name == "user")
        for c in table.columns
    )
    return Table(table.name, tuple(columns))


QUESTIONS: dict[Subject, Table] = {"calls": _questions(CALLS), "usage": _questions(USAGE)}


def predictions(
    site: Installation, catalogue: Catalogue, subject: Subject, reading: Reading
) -> pl.DataFrame:
    """The rows' `user`, and the answer's columns. `rule` is empty for a guess."""
    if problems := reading.describe():
        raise InvalidInput("\n".join(problems))
    rows = site.store.read(lambda tx: _moments(site, tx, reading.frame))

    def answers(user: str, own: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
        book = site.store.read(lambda tx: read_rulebook(site, tx, user))
        texts: dict[str, str] = {}
        for row in own.iter_rows(named=True):
            try:
                facts = _facts(site, book, row) if book.known else {}
            except InvalidInput as error:
                raise InvalidInput(f"{reading.name}, row {row['row']}: {error}") from None
            found = decided(book, catalogue, GOALS[subject], facts)
            if (entry := found.entry) and entry.id not in texts:
                texts[entry.id] = book.text(entry.rule)
            rule, id = (texts[entry.id], entry.id) if entry else (None, None)
            yield row["at"], user, found.value, found.confidence, rule, found.source, id

    people = rows.partition_by("user", as_dict=True)
    table = [answer for (user,), own in people.items() for answer in answers(user, own)]
    frame = pl.DataFrame(table, {"at": pl.UInt32(), "user": pl.String(), **_ANSWER}, orient="row")
    return frame.sort("at").drop("at")


def _moments(site: Installation, tx: Transaction, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_row_index("at").with_columns(
        context=hide_numbers(site, rows["extra"]), utc_offset=pl.col("offset").cast(pl.Int64)
    )
    return with_circumstances(tx, with_local_time(place_naive_times(with_zones(site, tx, rows))))


def _facts(site: Installation, book: Rulebook, row: dict[str, Any]) -> Facts:
    facts = circumstances(row["location"], row["context"])
    facts |= stated(site, book, {name: row.get(name) or "" for name in (CONTACT, RELATIONSHIP)})
    return facts | {TIME: minute_of_week(row["local"])} if row["local"] else facts
