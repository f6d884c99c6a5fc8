"""The `context` stream and visits, joined to moments by time."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from graph.circumstances import with_circumstances
from graph.events import store_events
from graph.schema import TIME
from tests.support import load

START = datetime(2026, 3, 1, tzinfo=UTC)
SCHEMA = {
    "user": pl.String,
    "time": TIME.value,
    "location": pl.String,
    "context": pl.List(pl.String),
}


def hour(number):
    return None if number is None else START + timedelta(hours=number)


def at(site, *moments):
    """Each is a user and an hour, and perhaps a location and a context of its own."""
    rows = [(user, hour(h), *(own or (None, []))) for user, h, *own in moments]
    frame = pl.DataFrame(rows, SCHEMA, orient="row")
    joined = site.store.read(lambda tx: with_circumstances(tx, frame))
    assert joined.select("user", "time").equals(frame.select("user", "time"))
    return joined.select("location", "context").rows()


def reading(user, start, key, value, end=None):
    times = {"time": hour(start).isoformat(), "end": end and hour(end).isoformat()}
    return {"type": "context", "user": user, "key": key, "value": value, **times}


def visit(user, start, place):
    return {"type": "visit", "user": user, "location": place, "time": hour(start).isoformat()}


def test_a_reading_holds_until_its_end_or_the_next_or_for_a_day(site):
    wifi = [reading("ann", 1, "wifi", "home"), reading("ann", 50, "wifi", "office")]
    away = [reading("ann", 100, "away", "holiday", 200), reading("ann", 120, "away", "work", 122)]
    store_events(site, [*wifi, *away])
    expected = {
        0: [],
        1: ["wifi=home"],
        49: ["wifi=home"],
        73: ["wifi=office"],
        74: [],
        100: ["away=holiday"],
        121: ["away=work"],
        122: ["away=holiday"],
        200: [],
        None: [],
    }
    assert at(site, *(("ann", h) for h in expected)) == [(None, c) for c in expected.values()]
    assert at(site, ("nobody", 1)) == [(None, [])]
    assert at(site) == []


def test_a_visit_places_a_person_for_twelve_hours_and_a_row_s_own_word_wins(embedded):
    readings = [reading("ann", 0, "wifi", "a=b"), reading("ann", 0, "mood", "calm")]
    store_events(embedded, [visit("ann", 0, "gym"), visit("ann", 2, "home"), *readings])
    places = [place for place, _ in at(embedded, *(("ann", h) for h in (-1, 0, 2, 13, 14)))]
    assert places == [None, "gym", "home", "home", None]
    assert at(embedded, ("ann", 1, "park", ["mood=cross"]), ("ann", 1, None, None)) == [
        ("park", ["mood=cross", "wifi=a=b"]),
        ("gym", ["mood=calm", "wifi=a=b"]),
    ]


def worked_out(readings, visits, user, now):
    """The rules as the docs give them, one reading at a time."""
    pairs = []
    for key in "ab":
        own = [(s, e, v) for u, s, k, v, e in readings if (u, k) == (user, key)]
        spans = [
            (s, -(e or min((t for t, _, _ in own if t > s), default=s + 24)), v) for s, e, v in own
        ]
        if holding := [span for span in spans if span[0] <= now < -span[1]]:
            pairs.append(f"{key}={max(holding)[2]}")
    places = [(s, place) for u, s, place in visits if u == user and s <= now < s + 12]
    return max(places)[1] if places else None, pairs


@pytest.mark.parametrize("seed", range(3))
def test_one_moment_and_many_agree_with_the_rules_in_any_order_of_arrival(embedded, seed):
    draw = random.Random(seed)
    users = ["ann", "bob", "cy"]
    readings = [
        (draw.choice(users), start, draw.choice("ab"), draw.choice("xyz"), end)
        for start in draw.choices(range(1, 100), k=150)
        for end in [draw.choice([None, start + draw.randrange(4), start + draw.randrange(120)])]
    ]
    visits = [(draw.choice(users), draw.randrange(130), draw.choice("pq")) for _ in range(20)]
    events = [*(reading(*each) for each in readings), *(visit(*each) for each in visits)]
    for part in range(6):
        store_events(embedded, events[part::6])
    moments = [(user, now) for user in users for now in range(220)]
    expected = {moment: worked_out(readings, visits, *moment) for moment in moments}
    assert at(embedded, *moments) == list(expected.values())
    for now in range(60, 220, 7):
        some = [(user, now) for user in users]
        assert at(embedded, *some) == [expected[moment] for moment in some]


def test_the_present_is_known_without_the_past(site):
    times = [f"{hour(h):%Y-%m-%dT%H:%MZ}" for h in range(300)]
    load(
        site,
        context="user,time,key,value,end\nann,2026-01-01,away,yes,2026-12-31\n"
        + "".join(
            f"ann,{time},wifi,w{h},\nann,{time},away,no,{time}\n" for h, time in enumerate(times)
        ),
        visits="user,location,time\n" + "".join(f"ann,gym,{time}\n" for time in times),
    )

    def reads(tx):
        sizes, get = [], tx.get
        tx.get = lambda *given: sizes.append((rows := get(*given)).height) or rows
        with_circumstances(tx, pl.DataFrame([("ann", hour(300), None, [])], SCHEMA, orient="row"))
        return sum(sizes)

    assert at(site, ("ann", 300)) == [("gym", ["away=yes", "wifi=w299"])]
    assert site.store.read(reads) < 25
