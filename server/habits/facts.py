"""What a caller says of a moment, as the facts that rules test."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

import polars as pl

from graph.circumstances import with_circumstances
from graph.contacts import contact_id, hide_numbers
from graph.errors import InvalidInput
from graph.files import as_stored
from graph.holdings import holdings
from graph.installation import Installation
from graph.rules import ERASED
from graph.schema import USAGE_EVENT
from graph.stores import Transaction
from graph.tables import OUTCOMES
from recommender.context import LOCATION
from recommender.rules.conditions import Value
from recommender.rules.expert import RuleError, as_fact, parse_moment
from recommender.rules.rule import APP, CONTACT, OUTCOME
from recommender.rules.week import TIME, minute_of_week
from server.habits.rulebook import Rulebook
from server.live.catalogue import Catalogue
from server.times import local_time

_IDS = (LOCATION, APP, CONTACT)  # letter case counts in these alone
_SHORTEST_NUMBER = 7
_OUTCOMES = {each: each for each in OUTCOMES} | {
    **dict.fromkeys(("accept", "answer", "answered"), "accepted"),
    **dict.fromkeys(("reject", "decline", "declined"), "rejected"),
    "miss": "missed",
}
_MOMENT = {"user": pl.String(), **USAGE_EVENT.schema(("time", "location", "context"))}


def stored_value(site: Installation, book: Rulebook, name: str, text: str) -> str:
    """As an import would have stored it, so that no phone number stays in clear."""
    text = as_stored(text)
    if name == CONTACT:
        return _contact(site, book, text)
    if name == OUTCOME:
        if text.casefold() not in _OUTCOMES:
            raise InvalidInput(f"outcome is one of {', '.join(OUTCOMES)}.")
        return _OUTCOMES[text.casefold()]
    if name not in _IDS and sum(map(str.isdigit, text)) >= _SHORTEST_NUMBER:
        text = hide_numbers(site, pl.Series([[f"{name}={text}"]]))[0][0].partition("=")[2]
    return text if name in _IDS else text.casefold()


def activity(site: Installation, book: Rulebook, catalogue: Catalogue, goal: str, text: str) -> str:
    """An outcome or an app, however it is spelled."""
    value = stored_value(site, book, goal, text)
    return (
        site.store.read(lambda tx: app_id(catalogue, tx, book.user, value))
        if goal == APP
        else value
    )


def app_id(catalogue: Catalogue, tx: Transaction, user: str, wanted: str) -> str:
    """By id or name, among their own apps and those that anybody may know of."""
    if catalogue.is_public(wanted):
        return wanted
    own = holdings(tx, pl.DataFrame({"source": [user]}))["target"]
    if wanted in own:
        return wanted
    named = catalogue.apps.filter(pl.col("name").str.to_lowercase() == wanted.lower())["id"]
    ids = [id for id in named if id in own] or [id for id in named if catalogue.is_public(id)]
    if len(ids) > 1:
        raise InvalidInput(f'Several apps are called "{wanted}". Give an id, such as {ids[0]}.')
    if not ids:
        raise InvalidInput(f'No app has the id or name "{wanted}".')
    return str(ids[0])


def stated(site: Installation, book: Rulebook, given: Mapping[str, str]) -> dict[str, Value]:
    """Only what the caller says. A blank value says nothing."""
    return _read(site, book, given)[0]


def at_the_time(site: Installation, book: Rulebook, given: Mapping[str, str]) -> dict[str, Value]:
    """What the caller says, and else what sensors and visits say of that time, or of now."""
    facts, instant = _read(site, book, given)
    if TIME not in facts:
        instant = datetime.now(book.zone)
        facts[TIME] = minute_of_week(instant)
    if instant is None:
        return facts
    moment = pl.DataFrame([(book.user, instant.astimezone(UTC), None, [])], _MOMENT, orient="row")
    found = site.store.read(lambda tx: with_circumstances(tx, moment))
    return circumstances(*found.select("location", "context").row(0)) | facts


def circumstances(location: str | None, context: list[str]) -> dict[str, Value]:
    """The facts in an event's stored columns. None may pass for the time or a contact."""
    pairs = (pair.partition("=") for pair in context)
    facts = {k: as_fact(k, v.casefold()) for k, _, v in pairs if k not in (TIME, OUTCOME, *_IDS)}
    return facts | {LOCATION: location} if location else facts


def _read(
    site: Installation, book: Rulebook, given: Mapping[str, str]
) -> tuple[dict[str, Value], datetime | None]:
    """The facts, and the instant if their time is more than a time of the week."""
    facts: dict[str, Value] = {}
    instant = None
    for key, text in given.items():
        name = as_stored(key).lower()
        if not as_stored(text):
            continue
        if name != TIME:
            facts[name] = as_fact(name, stored_value(site, book, name, text))
        elif text.strip()[0].isalpha() or re.fullmatch(r"[0-9]{1,2}:[0-9]{2}", text.strip()):
            facts[TIME] = _weekly(text)
        else:
            local = local_time(text.strip(), book.zone)
            instant = local if local.tzinfo else local.replace(tzinfo=book.zone)
            facts[TIME] = minute_of_week(local)
    return facts, instant


def _weekly(text: str) -> int:
    try:
        return parse_moment(text)
    except RuleError:
        raise InvalidInput(
            "time: give a time of the week such as Tue 17:45, or ISO 8601, or epoch seconds."
        ) from None


def _contact(site: Installation, book: Rulebook, text: str) -> str:
    if not (numbered := re.fullmatch(r"#([0-9]{1,6})", text)):
        return text if text == ERASED else contact_id(site, text)
    if (number := int(numbered[1])) not in book.contacts:
        raise InvalidInput(f"There is no contact {text}. This person has {len(book.contacts):,}.")
    return book.contacts[number]
