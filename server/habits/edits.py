"""A person's changes to their rules. Each applies at once, and outlasts training."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import polars as pl

from graph.activities import ID_SEPARATOR
from graph.errors import InvalidInput, NotFound
from graph.installation import Installation
from graph.rules import put_rules, relearn_soon
from graph.schema import RULE, USER
from graph.stores import Transaction
from graph.tables import LEAST_CONFIDENCE
from graph.writes.people import meet_users
from recommender.rules.expert import RuleError, parse, respelled, same_habit
from recommender.rules.rule import APP, CONTACT, Rule
from recommender.rules.week import TIME
from server.habits.facts import app_id, stored_value
from server.habits.rulebook import Rulebook, read_rulebook
from server.live.catalogue import Catalogue
from workers.habits.records import ID_LENGTH, Kept, spelled_out

MAX_OWN_RULES = 500


def add_rule(site: Installation, catalogue: Catalogue, user: str, text: str) -> str:
    """Returns its id. A rule that they have written already is not added again."""
    return _edit(
        site, user, lambda tx, book: _add(tx, book, _typed(site, catalogue, tx, book, text))
    )


def change_rule(
    site: Installation,
    catalogue: Catalogue,
    user: str,
    id: str,
    text: str | None = None,
    enabled: bool | None = None,
) -> str:
    """Returns its id. Rewording a learned rule deletes it, and adds one of their own."""

    def change(tx: Transaction, book: Rulebook) -> str:
        kept = book.rule(id)
        rule = None if text is None else _typed(site, catalogue, tx, book, text)
        if rule and kept.origin == "learned":
            _refuse(tx, book, replace(kept, state="deleted"))
            return _add(tx, book, rule, enabled is not False)
        if enabled is not None:
            kept = replace(kept, state="active" if enabled else "disabled")
        if kept.origin == "own":
            _put(tx, book, replace(kept, rule=rule or kept.rule, edited=datetime.now(UTC)))
        elif kept.state == "active":
            _put(tx, book, replace(kept, edited=None))
            relearn_soon(tx, [user])
        else:
            _refuse(tx, book, kept)
        return id

    return _edit(site, user, change)


def delete_rule(site: Installation, user: str, id: str) -> None:
    """A learned rule is remembered, so that training does not bring it back."""

    def delete(tx: Transaction, book: Rulebook) -> None:
        if (kept := book.rule(id)).origin == "own":
            tx.remove(RULE, "id", [f"{user}{ID_SEPARATOR}{id}"])
        else:
            _refuse(tx, book, replace(kept, state="deleted"))

    _edit(site, user, delete)


def set_confidence(site: Installation, user: str, confidence: float) -> None:
    """Their habits are learned again before it returns."""
    from workers.habits.relearning import read_lessons, relearn  # a server seldom needs Numba

    if not LEAST_CONFIDENCE <= confidence <= 1:
        raise InvalidInput(f"confidence must be from {LEAST_CONFIDENCE} to 1. For 80%, give 0.8.")
    _edit(site, user, lambda tx, _: tx.put(USER, id=user, rule_confidence=confidence))
    lessons = site.store.read(lambda tx: read_lessons(site, tx, [user]))
    relearn(site, lessons, lambda store: _edit(site, user, lambda tx, _: store(tx)))


def _edit[T](site: Installation, user: str, change: Callable[[Transaction, Rulebook], T]) -> T:
    _ = site.secret  # made in a transaction of its own

    def write(tx: Transaction) -> T:
        if meet_users(site, tx, pl.Series([user])):
            raise NotFound("There is no such user.")
        result = change(tx, read_rulebook(site, tx, user))
        tx.append("rules", {user: True}, users=[user], changes=1)
        return result

    return site.store.write(write)


def _put(tx: Transaction, book: Rulebook, kept: Kept) -> None:
    put_rules(tx, RULE.frame([kept.row(book.user, book.numbers)]))


def _add(tx: Transaction, book: Rulebook, rule: Rule, enabled: bool = True) -> str:
    own = {kept.rule: kept.id for kept in book.rules.values() if kept.origin == "own"}
    if rule not in own and len(own) >= MAX_OWN_RULES:
        raise InvalidInput(f"A person can have {MAX_OWN_RULES} rules of their own. Delete one.")
    id = own.get(rule) or secrets.token_hex(ID_LENGTH // 2)
    now = datetime.now(UTC)
    _put(tx, book, Kept(id, rule, "own", "active" if enabled else "disabled", edited=now))
    return id


def _refuse(tx: Transaction, book: Rulebook, kept: Kept) -> None:
    """Store a learned rule as switched off, and drop its variants as the next training would."""
    rule = spelled_out(kept.rule, book.circles)
    _put(tx, book, replace(kept, rule=rule, edited=datetime.now(UTC)))
    others = (each for each in book.rules.values() if not each.edited and each.id != kept.id)
    variants = (
        each.id for each in others if same_habit(rule, spelled_out(each.rule, book.circles))
    )
    tx.remove(RULE, "id", [f"{book.user}{ID_SEPARATOR}{id}" for id in variants])


def _typed(
    site: Installation, catalogue: Catalogue, tx: Transaction, book: Rulebook, text: str
) -> Rule:
    try:
        rule = parse(text)
    except RuleError as error:
        raise InvalidInput(str(error)) from None
    if rule.attribute == CONTACT:
        raise InvalidInput("A rule cannot conclude who is calling. Conclude a circle instead.")
    for name in {rule.attribute, *(test.attribute for test in rule.conditions)} - {TIME}:
        rule = respelled(rule, name, partial(stored_value, site, book, name))
    rule = respelled(rule, APP, partial(app_id, catalogue, tx, book.user))
    return spelled_out(rule, book.circles)
