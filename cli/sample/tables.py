"""The sample as the CSV files that `vouch import` reads."""

import csv
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from pathlib import Path
from random import Random

from cli.sample import events, habits
from cli.sample.catalogue import app_rows, invent_apps
from cli.sample.people import ONLY_CALLS, ONLY_VISITS, PLACES, TIMEZONE, invent_people


def write_sample(folder: Path) -> None:
    """Write the generated sample into `folder`. Every run writes the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in _tables(Random(2026)).items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, max(rows, key=len))
            writer.writeheader()
            writer.writerows(rows)


def _tables(random: Random) -> dict[str, list[events.Row]]:
    apps = invent_apps(random)
    people = {person.id: person for person in invent_people(apps, random)}
    regulars = [p for p in people.values() if p.id not in (ONLY_CALLS, ONLY_VISITS)]
    caller = replace(people[ONLY_CALLS], places={})
    visitor = replace(people[ONLY_VISITS], places={"hospital": [7, 19]})
    known_since = {habits.CREATURE_OF_HABIT: habits.FIRST_DAY}
    tables: dict[str, list[events.Row]] = {
        "apps": app_rows(apps),
        "users": [{"id": p.id, "phone": p.phone, "timezone": TIMEZONE} for p in people.values()],
        "locations": [
            {
                "id": place,
                "name": about["name"],
                "kind": about["kind"],
                "lat": round(random.uniform(51.48, 51.52), 4),
                "lon": round(random.uniform(-0.33, -0.27), 4),
            }
            for place, about in PLACES.items()
        ],
        "installs": _log(events.installs(p, random, known_since.get(p.id)) for p in regulars),
        "usage": _log(events.usage(p, random) for p in regulars),
        "calls": _log(events.calls(p, random) for p in [*regulars, caller]),
        "visits": _log(events.visits(p, random) for p in [*regulars, visitor]),
    }
    feedback = _log(events.feedback(p, apps, random) for p in regulars)
    installs = _log([tables["installs"], events.installs_after(feedback, random)])
    for place in ("campus", "railway-station"):
        crowd = [person for person in regulars if place in person.places]
        app = random.choice(
            [app for app in crowd[0].apps if sum(app in p.apps for p in crowd) < 20]
        )
        installs = _log([installs, events.craze(app, crowd, random)])
    steady = people[habits.CREATURE_OF_HABIT]
    return tables | {
        "installs": installs,
        "feedback": feedback,
        "calls": _log([tables["calls"], habits.calls(steady, random)]),
        "usage": _log([tables["usage"], habits.usage(steady, random)]),
        "context": _log([habits.context(steady)]),
    }


def _log(lives: Iterable[Iterable[events.Row]]) -> list[events.Row]:
    return sorted(chain.from_iterable(lives), key=itemgetter("time"))
