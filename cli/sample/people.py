"""The sample's invented people: how they live, whom they know and which apps they have."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from itertools import batched, cycle
from random import Random
from zoneinfo import ZoneInfo

from cli.sample.catalogue import App

_TOWN = tomllib.loads(files(__package__).joinpath("town.toml").read_text("utf-8"))
PLACES = _TOWN["place"]
TIMEZONE = ZoneInfo("Europe/London")

# Two nurses of whom Vouch knows almost nothing, to show what contacts and places do alone.
ONLY_CALLS = "noor"
ONLY_VISITS = "harvey"

_CIRCLE_SIZE = 9
# Nobody has much use for these unless their way of life says so.
_NICHE = {"Medical": 0.1, "Parenting": 0.1, "Education": 0.3}


@dataclass(frozen=True)
class Person:
    id: str
    phone: str
    places: dict[str, list[int]]  # the hours of arrival and departure
    days: dict[str, list[int]]  # the days of the week at each place
    contacts: dict[str, str]  # phone number to relationship
    apps: list[App]  # the favourite first


def invent_people(apps: list[App], random: Random) -> list[Person]:
    """Circles of people who share a way of life, call each other and swap a few apps."""
    lives = _TOWN["life"]
    members: dict[str, list[str]] = {life: [] for life in lives}
    for name, life in zip(_TOWN["names"].split(), cycle(lives)):
        members[life].append(name)
    members["nurse"][1:1] = [ONLY_CALLS, ONLY_VISITS]
    # Ofcom keeps 020 7946 0000 to 0999 for drama.
    numbers = [f"+442079460{n:03}" for n in random.sample(range(1000), 1000)]
    phones = {name: numbers.pop() for names in members.values() for name in names}
    callable_phones = {name: phone for name, phone in phones.items() if name != ONLY_VISITS}

    people = []
    for life, names in members.items():
        way = lives[life]
        appeal = {
            app: app.popularity * way["tastes"].get(app.category, _NICHE.get(app.category, 1))
            for app in apps
        }
        for circle in batched(names, _CIRCLE_SIZE, strict=False):
            crazes = _draw({app: weight**0.5 for app, weight in appeal.items()}, 4, random)
            local_appeal = appeal | dict.fromkeys(crazes, max(appeal.values()))
            for name in circle:
                close = [callable_phones[n] for n in circle if n != name and n in callable_phones]
                relatives = random.sample([p for n, p in callable_phones.items() if n != name], 1)
                contacts = dict.fromkeys(random.sample(close, min(5, len(close))), way["circle"])
                contacts |= dict.fromkeys([*relatives, numbers.pop()], "family")
                days = _week(way["places"], random)
                owned = _draw(local_appeal, random.randint(9, 20), random)
                people.append(Person(name, phones[name], way["places"], days, contacts, owned))
    return people


def _week(places: Iterable[str], random: Random) -> dict[str, list[int]]:
    """Four working days for the places of duty, and any two or three days for each other."""
    working = random.sample(range(5), 4)
    return {
        place: working
        if place in _TOWN["duties"]
        else random.sample(range(7), random.randint(2, 3))
        for place in places
    }


def _draw(appeal: dict[App, float], count: int, random: Random) -> list[App]:
    """A weighted sample without replacement: the first to finish an exponential race."""
    return sorted(appeal, key=lambda app: random.expovariate(appeal[app]))[:count]
