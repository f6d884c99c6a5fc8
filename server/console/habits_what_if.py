"""The what-if form of a person's habits: what it asks, and its answer."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from flask import request
from pydantic import ValidationError

from graph.errors import InvalidInput
from graph.installation import Installation
from graph.schema import LOCATION as PLACES
from graph.schema import VISITED
from recommender.context import LOCATION
from recommender.rules.conditions import Among, Facts
from recommender.rules.rule import APP, CONTACT, OUTCOME, Rule
from recommender.rules.week import DAYS, TIME
from server.habits import answers
from server.habits.facts import at_the_time, stated
from server.habits.rulebook import Rulebook
from server.live.follower import Follower
from server.schemas.rules import Moment
from workers.habits.records import readable

_FIELD = "fact."
_MAX_FIELDS = 12
_MAX_SUGGESTIONS = 100
_APPS = 5


def questions(
    site: Installation, book: Rulebook, goal: str, rules: Iterable[Rule]
) -> dict[str, dict[str, str]]:
    """The facts to ask for, the most tested first, each with values to suggest and their labels."""
    tests = [test for rule in rules for test in readable(rule, book.numbers).conditions]
    tested = Counter(test.attribute for test in tests if test.attribute not in (TIME, goal))
    found: dict[str, dict[str, str]] = {}
    if goal == OUTCOME:
        found[CONTACT] = {f"#{n}": "" for n in sorted(book.contacts)[:_MAX_SUGGESTIONS]}
    found[LOCATION] = _places(site, book.user)
    # One that is filled in stays, although its last rule may just have gone.
    for name in (*(name for name, _ in tested.most_common(_MAX_FIELDS)), *_filled_in()):
        found.setdefault(name, {})
    for test in tests:
        if isinstance(test, Among) and test.attribute in found:
            for value in test.values:
                found[test.attribute].setdefault(value, "")
    return found


def what_if(live: Follower, book: Rulebook, goal: str) -> tuple[dict[str, Any], Facts]:
    """The answer or its `fault`, and the facts that hold all week."""
    try:
        given = _given(book)
        facts = at_the_time(live.site, book, given)
    except InvalidInput as error:
        return {"fault": str(error)}, {}
    catalogue, is_now = live.stage.catalogue, TIME not in given
    given.pop(TIME, None)
    answer = answers.decision(book, catalogue, goal, facts) | {
        "apps": answers.apps_now(book, catalogue, facts, _APPS) if goal == APP else [],
        "given": given,
        "is_now": is_now,
    }
    return answer, stated(live.site, book, given)


def _given(book: Rulebook) -> dict[str, str]:
    given = _filled_in()
    day, clock = request.form.get("day"), request.form.get("clock")
    if day or clock:
        now = datetime.now(book.zone)
        given[TIME] = f"{day or DAYS[now.weekday()]} {clock or f'{now:%H:%M}'}"
    for number, line in enumerate(request.form.get("more", "").splitlines(), 1):
        name, _, value = (part.strip() for part in line.partition("="))
        if name and value:
            given[name.lower()] = value
        elif line.strip():
            raise InvalidInput(f"Other facts, line {number}: write KEY=VALUE, as in mood=happy.")
    try:
        return Moment.model_validate({"context": given}).given()
    except ValidationError:
        raise InvalidInput("Give at most 100 facts, each in up to 256 plain characters.") from None


def _filled_in() -> dict[str, str]:
    fields = ((name, text.strip()) for name, text in request.form.items())
    return {
        name.removeprefix(_FIELD): text for name, text in fields if text and name.startswith(_FIELD)
    }


def _places(site: Installation, user: str) -> dict[str, str]:
    """Those that they visit most, by id."""
    visits = site.store.read(lambda tx: tx.neighbours(VISITED, [user], ("target", "count")))
    ids = visits.sort("count", "target", descending=[True, False])["target"][:_MAX_SUGGESTIONS]
    names = dict(site.store.read(lambda tx: tx.find(PLACES, "id", [*ids]))["id", "name"].rows())
    return {id: names.get(id) or "" for id in ids}
