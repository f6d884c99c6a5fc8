"""Small worlds to learn from, written out or generated, and a model's lists by name."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from random import Random

import numpy as np
import polars as pl

from recommender.evidence import SCHEMAS, Evidence
from recommender.ranking.model import Query, Shelf

CATEGORIES = ("Games", "Health", "Maps", "Music", "News", "Photos")


def frame(table, rows):
    """From dictionaries, in which a missing column is null."""
    return pl.DataFrame(list(rows), schema=SCHEMAS[table])


def pairs(lists):
    """{"ann": "chess maps"} is (ann, chess) and (ann, maps)."""
    return [(key, value) for key, values in dict(lists).items() for value in values.split()]


def world(has=(), *, apps=(), calls=(), visits=(), dismissed=(), uses=(), unoffered="", **frames):
    """`apps` maps an app to its categories, and `uses` holds (user, app, key, value)."""
    apps, uses = dict(apps), list(uses)
    held = sorted({*pairs(has), *((user, app) for user, app, *_ in uses)})
    hidden = sorted({*held, *pairs(dismissed)})
    users = {user for user, _ in hidden + pairs(visits)} | {*dict(has)}
    users |= {user for call in pairs(calls) for user in call}
    tables = {
        "users": [(user,) for user in sorted(users)],
        "apps": [
            (app, app.title(), apps.get(app, "").split(), None, app not in unoffered.split())
            for app in sorted({app for _, app in hidden} | {*apps})
        ],
        "installs": [(*pair, None) for pair in held],
        "hidden": hidden,
        "dismissed": [(*pair, None) for pair in pairs(dismissed)],
        "calls": [(*pair, 1, 0.0) for pair in pairs(calls)],
        "visits": [(*pair, 1) for pair in pairs(visits)],
        "contexts": [(*use, 1) for use in uses],
    }
    built = {name: pl.DataFrame(rows, SCHEMAS[name], orient="row") for name, rows in tables.items()}
    return Evidence.of(**built | frames)


def crowd(name, size, value):
    return {f"{name}{number}": value for number in range(size)}


def town(seed, people=150, per_category=40):
    """Generated. Person i favours category i mod 6, and so do their contacts and their place.

    Every tenth person has no apps, and the first apps of each category are the most used.
    """
    random, kinds = Random(seed), len(CATEGORIES)
    shelves = [[f"{name.lower()}{n:02}" for n in range(per_category)] for name in CATEGORIES]
    appeal = [1 / (rank + 2) for rank in range(per_category)]
    usage, uses, calls, visits = [], [], {}, {}
    for number in range(people):
        user, kind = f"person{number}", number % kinds
        alike = [f"person{other}" for other in range(kind, people, kinds) if other != number]
        calls[user] = " ".join(random.sample(alike, min(len(alike), random.randint(1, 4))))
        visits[user] = f"place{kind}"
        picks = random.choices(shelves[kind], appeal, k=random.randint(1, 25))
        picks += [random.choices(random.choice(shelves), appeal)[0] for _ in range(3)]
        for app in sorted(set(picks)) if number % 10 else ():
            first = datetime(2026, 1, 1) + timedelta(random.randrange(90))
            usage.append((user, app, random.randint(1, 50), random.uniform(0, 9000), first))
            daypart = "night" if app in shelves[0] else random.choice(["morning", "evening"])
            uses += [(user, app, "location", visits[user]), (user, app, "daypart", daypart)]
    return world(
        apps={app: name for name, apps in zip(CATEGORIES, shelves, strict=True) for app in apps},
        calls=calls,
        visits=visits,
        uses=uses,
        usage=pl.DataFrame(usage, SCHEMAS["usage"], orient="row"),
    )


def shuffled(evidence, seed):
    frames = {field.name: getattr(evidence, field.name) for field in fields(evidence)}
    return Evidence(**{k: v.sample(fraction=1, shuffle=True, seed=seed) for k, v in frames.items()})


@dataclass(frozen=True)
class Item:
    app: str
    score: float
    contributions: dict
    reasons: list
    source: str


def shelf(model, withheld=(), risk=()):
    allowed = np.array([app not in withheld for app in model.apps], bool)
    return Shelf(allowed, np.array([dict(risk).get(app, 0) for app in model.apps], np.float32))


def listed(
    model, user, n=10, *, withheld=(), risk=(), recent=(), removed=(), category=None, **context
):
    """`recent` and `removed` are apps taken up and uninstalled since training."""
    state = shelf(model, withheld, risk)
    taken = tuple(model.app_index[app] for app in recent)
    hidden = np.array([at for at in model.hidden(user) if model.apps[at] not in removed], int)
    ranked = model.rank(Query(user, n, hidden, taken, category, context), state)
    return _items(model, ranked, state)


def asked(model, user=None, n=10, *, like=(), withheld=(), risk=(), **options):
    """Any other query. The person's feedback is what training knew of."""
    state = shelf(model, withheld, risk)
    dismissed, ignored = model.feedback(user)
    seeds = tuple(model.app_index[app] for app in like)
    query = Query(
        user, n, model.hidden(user), like=seeds, dismissed=dismissed, ignored=ignored, **options
    )
    return _items(model, model.rank(query, state), state)


def similar(model, app, n=10, *, withheld=(), risk=()):
    state = shelf(model, withheld, risk)
    return _items(model, model.similar(model.app_index[app], n, state), state)


def ids(items):
    return [item.app for item in items]


def _items(model, ranked, state):
    explained = model.explain(ranked, range(len(ranked.apps)), state)
    return [
        Item(model.apps[app], score, *why, ranked.source)
        for app, score, why in zip(ranked.apps, ranked.scores.tolist(), explained, strict=True)
    ]
