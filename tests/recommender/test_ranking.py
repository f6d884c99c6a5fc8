"""What lists hold, on worlds small enough to check by eye."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl
import pytest

from recommender.context import clock_columns, clock_context
from recommender.evidence import Evidence
from recommender.ranking.training import fit
from tests.recommender.worlds import crowd, frame, ids, listed, similar, world

APPS = {
    "chat": "Social",
    "mail": "Social",
    "chess": "Games",
    "go": "Games",
    "dice": "Games",
    "pulse": "Health",
    "pills": "Health",
    "atlas": "Maps",
}
PLAYERS, PATIENTS = crowd("player", 4, "chess go"), crowd("patient", 4, "pulse")
HAS = crowd("talker", 8, "chat mail") | PLAYERS | PATIENTS


@pytest.fixture(scope="module")
def model():
    dayparts = {"talker": "morning", "player": "night", "patient": "morning"}
    return fit(
        world(
            HAS | {"novice": "chess", "fussy": "chess", "loner": ""},
            apps=APPS,
            calls={"caller": " ".join(PLAYERS)},
            visits=dict.fromkeys(["visitor", *PATIENTS], "h1"),
            dismissed={"fussy": "go chat"},
            uses=[
                (user, app, "daypart", dayparts[user[:-1]])
                for user, apps in HAS.items()
                for app in apps.split()
            ],
            locations=frame("locations", [{"id": "h1", "kind": "hospital"}]),
        )
    )


def test_an_app_leads_to_those_used_with_it(model):
    first = listed(model, "novice")[0]
    assert (first.app, first.source) == ("go", "personal")
    assert first.reasons[:2] == ["Often used with Chess", "You use Games apps"]


def test_a_call_list_alone_gives_a_personal_list(model):
    items = listed(model, "caller")
    assert (ids(items)[:2], items[0].source) == (["chess", "go"], "contacts")
    assert items[0].reasons[0] == "Used in your circle of contacts"


def test_a_hospital_visit_alone_gives_a_personal_list(model):
    items = {item.app: item for item in listed(model, "visitor")}
    assert (next(iter(items)), items["pulse"].source) == ("pulse", "places")
    assert items["pulse"].reasons[0] == "Popular around the hospital"
    assert items["pills"].reasons == ["Health apps are used at places you visit"]


def test_a_quiet_place_borrows_from_those_nearby_but_not_from_afar():
    spots = {"h1": 50.0, "kiosk": 50.01, "farm": 51.0}
    places = frame("locations", [{"id": k, "lat": v, "lon": 8.0} for k, v in spots.items()])
    visits = dict.fromkeys(PATIENTS, "h1") | {"near": "kiosk", "far": "farm"}
    model = fit(world(HAS, apps=APPS, visits=visits, locations=places))
    assert listed(model, "near")[0].app == "pulse"
    assert listed(model, "far") == listed(model, "stranger")


@pytest.mark.parametrize("user", ["stranger", "loner", None])
def test_somebody_unknown_gets_the_popular_apps_labelled_so(model, user):
    items = listed(model, user, 5)
    assert ids(items) == ["chat", "mail", "chess", "go", "pulse"]
    assert (items[0].source, items[0].reasons) == ("popular", ["Popular"])


def test_downloads_order_the_apps_that_nobody_uses():
    evidence = world(apps=dict.fromkeys("abc", ""))
    apps = evidence.apps.with_columns(popularity=pl.Series([None, 10.0, 5000.0]))
    items = listed(fit(replace(evidence, apps=apps)), "stranger")
    assert (ids(items), items[0].reasons) == (["c", "b", "a"], ["Widely downloaded"])


def test_what_is_owned_or_dismissed_is_never_listed(model):
    assert {*ids(listed(model, "fussy", 99))} == APPS.keys() - {"chess", "go", "chat"}


def test_an_app_not_on_offer_is_put_forward_by_no_signal():
    has = HAS | {"novice": "chess"}
    model = fit(world(has, apps=APPS, calls={"novice": " ".join(PLAYERS)}, unoffered="go"))
    assert "go" not in ids(listed(model, "novice", 99, withheld={"go"}))
    once_offered = next(item for item in listed(model, "novice", 99) if item.app == "go")
    assert {name for name, amount in once_offered.contributions.items() if amount} == {"popularity"}


def test_a_location_lifts_what_is_used_there(model):
    first = listed(model, "stranger", location="h1")[0]
    assert (first.app, first.source) == ("pulse", "places")
    assert first.reasons[0] == "Popular around the hospital"


def test_a_time_lifts_what_is_used_then(model):
    night = listed(model, "stranger", **clock_context(datetime(2026, 3, 2, 23, 30)))
    assert (ids(night)[:2], night[0].reasons[0]) == (["chess", "go"], "Often used at night")
    assert listed(model, "stranger", daypart="NIGHT") == night
    assert listed(model, "stranger", **clock_context(datetime(2026, 3, 2, 8)))[0].app == "chat"


def test_an_unknown_context_changes_nothing(model):
    assert listed(model, "novice", location="moon", mood="grim") == listed(model, "novice")


def test_training_and_requests_read_the_clock_alike():
    times = [datetime(2026, 3, 2) + timedelta(hours=hour) for hour in range(7 * 24)]
    columns = pl.DataFrame({"time": times}).select(clock_columns(pl.col("time")))
    assert columns.to_dicts() == [clock_context(time) for time in times]


def test_an_app_taken_up_since_training_counts_at_once(model):
    items = listed(model, "stranger", recent=["chess"])
    assert (items[0].app, items[0].source) == ("go", "personal")
    assert items[0].reasons[0] == "Goes with Chess, which you recently took up"
    assert "chess" not in ids(items)


def test_risk_lowers_the_rank(model):
    items = listed(model, "stranger", 2, risk={"chat": 0.1})
    assert ids(items) == ["mail", "chat"]
    assert items[1].contributions["risk"] == pytest.approx(-0.15)


def test_a_category_filters_in_any_letter_case(model):
    assert ids(listed(model, "novice", category="games")) == ["go", "dice"]
    assert listed(model, "novice", category="Cookery") == []


def test_similar_apps_are_neighbours_then_the_category_then_the_popular(model):
    items = similar(model, "chess", 3)
    assert ids(items) == ["go", "dice", "chat"]
    assert [item.reasons[0] for item in items] == [
        "Often used with Chess",
        "Also in Games",
        "Popular",
    ]
    assert [similar(model, app)[0].source for app in ("chess", "dice", "atlas")] == [
        "similar",
        "category",
        "popular",
    ]


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (Evidence.of(), []),
        (world({"me": ""}), []),
        (world(apps={"a": ""}), ["a"]),
        (world({"me": "a"}), []),
        (world({"me": "a b c d"}, apps={"e": "Games"}), ["e"]),
        (world({"me": "a", "you": "a b"}, calls={"me": "me you"}, visits={"me": "home"}), ["b"]),
        (world(calls={"me": "you"}, visits={"me": "home", "you": "home"}), []),
        (world(crowd("twin", 40, "a b c") | {"me": "a b"}), ["c"]),
        (world({f"u{n}": f"a{n} b{n} c{n}" for n in range(40)}, unoffered="a0"), None),
    ],
)
def test_empty_and_tiny_graphs_train_and_serve(evidence, expected):
    model = fit(evidence)
    expected = model.apps[:10] if expected is None else expected
    assert ids(listed(model, "me")) == expected
    assert ids(listed(model, "me", location="home", daypart="night")) == expected
    assert all(len(similar(model, app, 999)) == len(model.apps) - 1 for app in model.apps[:3])
