"""The order of the search: wide scopes, circles, changes of habit, narrow scopes, and rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from recommender.affinity.products import Array
from recommender.rules.habits.axes import Axis
from recommender.rules.habits.cases import Cases
from recommender.rules.habits.changes import forgetting
from recommender.rules.habits.circles import circles, joined
from recommender.rules.habits.honesty import Judge
from recommender.rules.habits.items import Item, plain_items
from recommender.rules.habits.scopes import Scope, narrowed, singles
from recommender.rules.habits.selection import SOCIAL, Habit, completed, select, unexplained
from recommender.rules.habits.stretches import ANY_SHARE, Stretch, Surveyor
from recommender.rules.rule import CIRCLE, CONTACT
from recommender.rules.week import DAY, DAYS, WEEK, During

MOST_HINTS = 16  # that are followed up in one step; the strongest are
MOST_STRETCHES = 60  # that are offered to the miner


def search(cases: Cases, confidence: float, least: int) -> tuple[Cases, list[Habit]]:
    """The habits; and the cases, less those that a change of habit has outdated."""
    habits, watched = _attempt(cases, confidence, least)
    recent = forgetting(cases, watched, [habit.mask for habit in habits])
    return recent, habits if recent is cases else _attempt(recent, confidence, least)[0]


def _attempt(cases: Cases, confidence: float, least: int) -> tuple[list[Habit], list[Array]]:
    """The habits, and the sets of rows in which a habit may have changed."""
    size, items = len(cases.labels), plain_items(cases, least)
    surveyor, scopes = Surveyor(cases, confidence), [Scope.of((), size), *singles(items)]
    groups, found = _explored(cases, surveyor, items, scopes)
    judge = Judge(cases, _items(found))
    habits = select(judge, items + groups + _items(found), confidence, least)
    better = [item for one in habits for item in _refitted(cases, one, habits, surveyor.axes)]
    if better := better + _gathered(cases, habits):
        habits = select(judge, _distinct(items + _used(habits) + better), confidence, least)
    if habits:
        habits = completed(judge, _distinct(items + _used(habits)), habits, confidence, least)
    sets = [(one.item, *one.scope.items) for one in _strongest(found, MOST_STRETCHES)]
    sets += [habit.items for habit in habits]
    watched = [scope.rows for scope in scopes + singles(groups)]
    return habits, watched + [rows for own in sets for rows in _whole_and_daily(cases, own)]


def _whole_and_daily(cases: Cases, items: Sequence[Item]) -> Iterator[Array]:
    """A habit that moved to another day shows no change in a window that holds both days."""
    yield (rows := Scope.of(items, len(cases.labels)).rows)
    for window in (item.condition for item in items):
        if isinstance(window, During) and 1 < len(window.days) < len(DAYS):
            days = (cases.minutes[rows] - window.start) % WEEK // DAY
            yield from (rows[days == day] for day in window.days)


def _used(habits: list[Habit]) -> list[Item]:
    return [item for habit in habits for item in habit.items]


def _distinct(items: list[Item]) -> list[Item]:
    return [*{item.condition: item for item in items}.values()]


def _explored(
    cases: Cases, surveyor: Surveyor, items: list[Item], scopes: list[Scope]
) -> tuple[list[Item], list[Stretch]]:
    """Circles and stretches. Each helps to find the other, so they are sought in turn."""
    size, wide = len(cases.labels), surveyor.survey(scopes)
    contexts = [scope.rows for scope in scopes if SOCIAL.isdisjoint(scope.attributes)]
    contexts = contexts[:MOST_HINTS] + _for_anyone(wide, size) + _day_parts(cases)
    groups = circles(cases, contexts, cases.weights)
    narrow = surveyor.survey(singles(groups))
    others = items + groups + _items(wide + narrow)
    for hint in _hints(wide + narrow):
        sharper = narrowed(cases, hint.scope, hint.item, hint.label, others)
        narrow += surveyor.survey(sharper, hint.label)
    known = {group.condition for group in groups}
    again = circles(cases, _for_anyone(narrow, size), cases.weights)
    again = [group for group in again if group.condition not in known]
    rests = dict.fromkeys([(), *(_impersonal(one.scope) for one in _strongest(narrow, MOST_HINTS))])
    narrow += surveyor.survey(Scope.of((*rest, group), size) for group in again for rest in rests)
    return groups + again, wide + narrow


def _refitted(cases: Cases, habit: Habit, habits: list[Habit], axes: list[Axis]) -> list[Item]:
    """Its bounds and circle, each fitted again to its other conditions and its own cases."""
    own = {item.condition.attribute: item for item in habit.items}
    weights, hit, found = unexplained(cases, habit, habits), cases.labels == habit.label, []
    along = {axis.name: axis for axis in axes}
    for name in [CIRCLE, *along, CIRCLE]:
        if name not in own or (name == CIRCLE and not own.keys() & along):
            continue
        rows = Scope.of([item for key, item in own.items() if key != name], len(hit)).rows
        if name == CIRCLE:
            drawn = circles(cases, [rows], weights)
        else:
            fit = along[name].fit(rows[along[name].known[rows]], hit, weights, ANY_SHARE)
            drawn = [fit[0]] if fit else []
        if drawn and drawn[0].condition != own[name].condition:
            own[name] = drawn[0]
            found += drawn
    return found


def _gathered(cases: Cases, habits: list[Habit]) -> list[Item]:
    """Circles of those who have a habit each, with the same activity and kinds of condition."""
    alike = defaultdict(list)
    for habit in habits:
        own = {item.condition.attribute: item for item in habit.items}
        if who := own.pop(CONTACT, None) or own.pop(CIRCLE, None):
            alike[habit.label, frozenset(own)].append(who)
    return [circle for items in alike.values() for circle in joined(cases, items)]


def _strongest(stretches: Iterable[Stretch], most: int) -> list[Stretch]:
    return sorted(stretches, key=lambda one: -one.evidence)[:most]


def _hints(stretches: Iterable[Stretch]) -> list[Stretch]:
    return _strongest((one for one in stretches if one.hint and one.evidence > 0), MOST_HINTS)


def _items(stretches: Iterable[Stretch]) -> list[Item]:
    return list(dict.fromkeys(one.item for one in _strongest(stretches, MOST_STRETCHES)))


def _impersonal(scope: Scope) -> tuple[Item, ...]:
    return tuple(item for item in scope.items if item.condition.attribute not in SOCIAL)


def _for_anyone(stretches: Sequence[Stretch], size: int) -> list[Array]:
    """The rows of the strongest stretches in their scopes, whoever is calling."""
    strongest = _strongest(stretches, 2 * MOST_HINTS)
    contexts = dict.fromkeys((one.item, *_impersonal(one.scope)) for one in strongest)
    return [Scope.of(items, size).rows for items in contexts]


def _day_parts(cases: Cases) -> list[Array]:
    """Six hours from every third hour, in which a circle may show before any window does."""
    within = (cases.minutes - np.arange(0, DAY, 180)[:, None]) % DAY < 360
    return [mask.nonzero()[0] for mask in within & (cases.minutes >= 0)]
