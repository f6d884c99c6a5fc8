"""The habit that a request for a list falls in."""

from collections.abc import Mapping
from datetime import datetime

from recommender.context import LOCATION
from recommender.ranking.query import Habit
from recommender.rules.conditions import Among
from recommender.rules.rule import APP, CONTACT, Condition
from recommender.rules.week import TIME, During, minute_of_week
from server.habits.facts import circumstances
from server.live.follower import Follower
from server.live.stage import Stage


def habit_at(
    live: Follower, stage: Stage, user: str, local: datetime | None, context: Mapping[str, str]
) -> Habit | None:
    """By the rule that decides which app they use, in what the request itself says."""
    assert stage.snapshot
    if (book := stage.rulebooks.for_lists(user, reachable=live.reachable)) is None:
        return None
    facts = circumstances(context.get(LOCATION), [f"{k}={v}" for k, v in context.items()])
    decision = book.base.decide(APP, facts | {TIME: minute_of_week(local)} if local else facts)
    if decision.entry is None:
        return None
    rule = decision.entry.rule
    words = [_in_words(test) for test in rule.conditions if test.attribute != CONTACT]
    app = stage.snapshot.model.app_index.get(rule.value)
    return Habit(app, decision.confidence, ", ".join(words)) if words and app is not None else None


def _in_words(test: Condition) -> str:
    if isinstance(test, During):
        return f"{'on' if test.when[0].isalpha() else 'at'} {test.when}"
    plain = isinstance(test, Among) and test == Among(LOCATION, test.values) and test.values
    return f"at {' or '.join(plain)}" if plain else f"when {test}"
