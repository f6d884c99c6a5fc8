"""What one of the sample's people does in the weeks that it covers."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from random import Random

from cli.sample.catalogue import App
from cli.sample.people import PLACES, TIMEZONE, Person

type Row = dict[str, object]

END = date(2026, 12, 14)
_DAYS = [END - timedelta(days) for days in range(28, 0, -1)]
_WAKING_HOURS = range(7, 23)


def installs(person: Person, random: Random, before: date | None = None) -> Iterator[Row]:
    for app in person.apps:
        day = (before or _DAYS[0]) - timedelta(random.randint(1, 200))
        when = _moment(day, random.choice(_WAKING_HOURS), random)
        yield {"user": person.id, "app": app.id, "time": when, "recommendation": None}


def usage(person: Person, random: Random) -> Iterator[Row]:
    """Favourites are opened most: at their category's hours, or in a place that calls for them."""
    weights = [1 / (rank + 2) for rank in range(len(person.apps))]
    for app in random.choices(person.apps, weights, k=random.randint(35, 100)):
        day = random.choice(_DAYS)
        hour = random.choice(app.hours if random.random() < 0.8 else _WAKING_HOURS)
        for place, stay in person.places.items():
            if app.category in PLACES[place]["prompts"] and random.random() < 0.6:
                hour = random.randrange(*stay)
        yield {
            "user": person.id,
            "app": app.id,
            "time": _moment(day, hour, random),
            "seconds": 5 + round(random.lognormvariate(4.8, 0.9)),
            "location": _whereabouts(person, day, hour),
        }


def calls(person: Person, random: Random) -> Iterator[Row]:
    """Calls are more often turned down when the person is out."""
    for contact, relationship in person.contacts.items():
        for day in random.sample(_DAYS, random.randint(1, 4)):
            hour = random.choice(_WAKING_HOURS)
            place = _whereabouts(person, day, hour)
            [outcome] = random.choices(
                ["outgoing", "accepted", "missed", "rejected"],
                [2, 2, 2, 4] if place else [5, 4, 1, 0.3],
            )
            spoke = outcome in ("outgoing", "accepted")
            yield {
                "user": person.id,
                "contact": contact,
                "time": _moment(day, hour, random),
                "seconds": 5 + round(random.lognormvariate(5, 0.8)) if spoke else 0,
                "outcome": outcome,
                "location": place,
                "relationship": relationship,
            }


def visits(person: Person, random: Random) -> Iterator[Row]:
    for day in _DAYS:
        for place, (arrival, _) in person.places.items():
            if day.weekday() in person.days[place]:
                when = _moment(day, arrival, random, within=600)
                yield {"user": person.id, "location": place, "time": when}


def feedback(person: Person, apps: Sequence[App], random: Random) -> Iterator[Row]:
    """A look or two at the shop's list, with a click now and then."""
    others = [app for app in apps if app not in person.apps]
    for look, day in enumerate(random.sample(_DAYS, 2)):
        shown = {"user": person.id, "time": _moment(day, random.choice(_WAKING_HOURS), random)}
        for app in random.sample(others, 4):
            seen = shown | {"app": app.id, "recommendation": f"{person.id}-{look}"}
            yield seen | {"type": "impression"}
            if random.random() < 0.12:
                yield seen | {"type": "click"}


def installs_after(clicks: Iterable[Row], random: Random) -> Iterator[Row]:
    for click in clicks:
        if click["type"] == "click" and random.random() < 0.3:
            yield {name: click[name] for name in ("user", "app", "time", "recommendation")}


def craze(app: App, people: Sequence[Person], random: Random) -> Iterator[Row]:
    """An app catches on in the last few days."""
    for person in random.sample([each for each in people if app not in each.apps], 9):
        when = _moment(random.choice(_DAYS[-4:]), random.choice(_WAKING_HOURS), random)
        yield {"user": person.id, "app": app.id, "time": when, "recommendation": None}


def _whereabouts(person: Person, day: date, hour: int) -> str | None:
    for place, (arrival, departure) in person.places.items():
        if arrival <= hour < departure and day.weekday() in person.days[place]:
            return place
    return None


def _moment(day: date, hour: int, random: Random, within: int = 3600) -> str:
    clock = time(hour, *divmod(random.randrange(within), 60))
    return datetime.combine(day, clock, TIMEZONE).isoformat()
