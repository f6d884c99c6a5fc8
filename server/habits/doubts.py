"""What looks like a slip in a rule that is valid. A rule may well come before its data."""

from difflib import get_close_matches

from graph.installation import Installation
from graph.schema import SENSED, VISITED
from graph.stores import Transaction
from recommender.context import LOCATION
from recommender.rules.conditions import Among, quoted
from recommender.rules.rule import APP, CIRCLE, CONTACT, DIRECTION, OUTCOME, RELATIONSHIP, Rule
from recommender.rules.week import TIME
from server.habits.rulebook import Rulebook
from workers.habits.cases import read_cases

_BUILT_IN = {TIME, LOCATION, CONTACT, CIRCLE, RELATIONSHIP, DIRECTION, OUTCOME, APP}


def doubts(site: Installation, book: Rulebook, rule: Rule) -> list[str]:
    keys, places = site.store.read(lambda tx: _seen(site, tx, book.user))
    rules = [kept.rule for kept in book.rules.values()]
    names = _BUILT_IN | keys | {each.attribute for each in rules if each != rule}
    places |= {each.value for each in rules if each.attribute == LOCATION}
    tested = _BUILT_IN | {test.attribute for each in rules for test in each.conditions}
    found = []
    for test in rule.conditions:
        if test.attribute not in names:
            found.append(_doubt("Their data has no fact {}", test.attribute, names))
        elif isinstance(test, Among) and test.attribute == LOCATION:
            unseen = (place for place in test.values if place not in places)
            found += (_doubt("They have not been at {}", place, places) for place in unseen)
    if rule.attribute not in tested:
        found.append(_doubt("No rule tests {}", rule.attribute, tested))
    return found


def _doubt(form: str, word: str, known: set[str]) -> str:
    spellings = {each.casefold(): each for each in sorted(known)}
    like = get_close_matches(word.casefold(), spellings, 1, 0.75)
    return f"{form.format(quoted(word))} yet." + "".join(
        f" Is it {quoted(spellings[k])}?" for k in like
    )


def _seen(site: Installation, tx: Transaction, user: str) -> tuple[set[str], set[str]]:
    """The keys of their context, and their places."""
    keys, places = (set(tx.neighbours(e, [user], ["target"])["target"]) for e in (SENSED, VISITED))
    for cases in read_cases(site, tx, [user]).values():
        pairs = cases["context"].explode(empty_as_null=False)
        keys.update(pairs.str.split("=").list.first().unique())
        places.update(cases[LOCATION].drop_nulls().unique())
    return keys, places
