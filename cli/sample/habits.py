"""Ten weeks of one person with firm habits, for the rules to find."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from random import Random

from cli.sample.events import END, Row
from cli.sample.people import TIMEZONE, Person

CREATURE_OF_HABIT = "alice"
FIRST_DAY = END - timedelta(70)

_DAYS = [FIRST_DAY + timedelta(days) for days in range((END - FIRST_DAY).days)]
# Ofcom keeps 0161 496 0000 to 0999 for drama.
_FRIENDS = [f"+44161496000{n}" for n in range(4)]
_SELLERS = [f"+44161496010{n}" for n in range(3)]
_TUESDAY = 1


def calls(person: Person, random: Random) -> Iterator[Row]:
    """Friends get an answer, but not during Tuesday's class nor at night. Sellers never do."""
    for day in _DAYS:
        awake = [(random.randrange(7 * 60, 17 * 60), "accepted") for _ in range(2)]
        evening = [random.randrange(17 * 60, 20 * 60) for _ in range(6 * _has_class(day))]
        evening.append(random.randrange(17 * 60, 23 * 60))
        in_class = range(17 * 60 + 30, 18 * 60 + 45) if _has_class(day) else ()
        rung = [
            *((random.choice(_FRIENDS), *call) for call in awake),
            *(
                (random.choice(_FRIENDS), m, "rejected" if m in in_class else "accepted")
                for m in evening
            ),
            (random.choice(_FRIENDS), random.randrange(23 * 60, 30 * 60), "missed"),
            (random.choice(_SELLERS), random.randrange(9 * 60, 17 * 60), "rejected"),
        ]
        for contact, minute, usually in rung:
            outcome = usually if random.random() < 0.96 else random.choice(("accepted", "missed"))
            yield {
                "user": person.id,
                "contact": contact,
                "time": _at(day, minute),
                "seconds": random.randint(20, 400) if outcome == "accepted" else 0,
                "outcome": outcome,
            }


def usage(person: Person, random: Random) -> Iterator[Row]:
    """One app with breakfast on weekdays, and another while the phone charges."""
    for day in _DAYS:
        opened = [(person.apps[1], random.randrange(*_charging(day)))]
        opened.append((random.choice(person.apps), random.randrange(7 * 60, 23 * 60)))
        if day.weekday() < 5:
            opened.append((person.apps[0], random.randrange(6 * 60 + 15, 7 * 60)))
        for app, minute in opened:
            yield {"user": person.id, "app": app.id, "time": _at(day, minute), "seconds": 300}


def context(person: Person) -> Iterator[Row]:
    for day in _DAYS:
        start, end = (_at(day, minute) for minute in _charging(day))
        yield {"user": person.id, "time": start, "key": "charging", "value": "yes", "end": end}


def _has_class(day: date) -> bool:
    return day.weekday() == _TUESDAY


def _charging(day: date) -> tuple[int, int]:
    """For an hour that differs from day to day."""
    start = Random(day.toordinal()).randrange(8, 22) * 60
    return start, start + 60


def _at(day: date, minute: int) -> str:
    return (datetime.combine(day, time(), TIMEZONE) + timedelta(minutes=minute)).isoformat()
