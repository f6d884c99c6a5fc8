"""Descriptions, feedback, time and regions, on worlds small enough to check by eye."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl
import pytest

from recommender.ranking.training import fit
from tests.recommender.worlds import asked, crowd, frame, ids, listed, similar, town, world

HAS = (
    crowd("talker", 8, "chat mail") | crowd("player", 4, "chess go") | crowd("patient", 4, "pulse")
)
APPS = {"chat": "Social", "mail": "Social", "chess": "Games", "go": "Games", "pulse": "Health"}
TEXTS = {
    "chat": "Send messages to friends",
    "mail": "Read and write letters",
    "chess": "Play chess openings and endgames against an engine",
    "rook": "<b>Chess</b> puzzles: learn openings and endgames",
    "sprout": "Water your plants on time",
}


@pytest.fixture(scope="module")
def model():
    texts = frame("texts", [{"id": id, "description": text} for id, text in TEXTS.items()])
    apps = APPS | {"rook": "", "sprout": "", "dice": "Games"}
    return fit(world(HAS | {"novice": "chess"}, apps=apps, texts=texts))


def taken_up(*rows):
    """(people, app, days before the last)"""
    last = datetime(2026, 6, 1)
    installs = [
        {"user": user, "app": app, "time": last - timedelta(days)}
        for people, app, days in rows
        for user in people
    ]
    has = {}
    for row in installs:
        has[row["user"]] = f"{has.get(row['user'], '')} {row['app']}"
    return has, frame("installs", installs)


def test_a_new_app_with_only_a_description_reaches_those_it_suits(model):
    items = {item.app: item for item in listed(model, "novice", 2)}
    assert items["rook"].reasons == ["Described much like Chess"]
    assert "rook" not in ids(listed(model, "patient0", 4))


def test_a_new_app_reaches_the_first_page_beside_well_used_ones():
    whole = town(0, people=60, per_category=15)
    new = frame("apps", [{"id": "new", "categories": [], "offered": True}])
    texts = [{"id": id, "description": "crossword clues"} for id in ("new", "games03")]
    nameless = whole.apps.vstack(new).with_columns(name=pl.lit(None, pl.String))
    model = fit(replace(whole, apps=nameless, texts=frame("texts", texts)))
    fans = {*whole.usage.filter(app="games03")["user"]}
    assert {user for user in model.users if "new" in ids(listed(model, user))} == fans != set()


def test_one_recent_app_pulls_less_for_somebody_with_many():
    model = fit(world(HAS | {"regular": "pulse chat mail"}))
    pulls = [
        next(item for item in listed(model, user, recent=["chess"]) if item.app == "go")
        for user in ("regular", "stranger")
    ]
    assert 0 < pulls[0].contributions["recent"] < pulls[1].contributions["recent"] / 2


def test_a_reason_names_a_place_only_where_the_app_stands_out():
    has = crowd("far", 20, "chat") | crowd("near", 3, "chat pulse") | crowd("ward", 3, "pulse")
    visits = {user: "clinic" for user in [*has, "me"] if not user.startswith("far")}
    reasons = {item.app: item.reasons for item in listed(fit(world(has, visits=visits)), "me")}
    assert reasons["pulse"][0] == "Popular around a place you visit"
    assert reasons["chat"][0] == "Used by people in your area"


def test_a_description_gives_an_unused_app_its_similar_apps(model):
    first = similar(model, "rook")[0]
    assert (first.app, first.source) == ("chess", "similar")
    assert first.reasons[0] == "Described much like Rook"


@pytest.mark.parametrize(
    ("like", "first", "reason"),
    [
        ("chess", "go", "Often used with Chess"),
        ("rook", "chess", "Described much like Rook"),
        ("dice", "chess", "Also in Games"),
    ],
)
def test_a_few_apps_give_a_stranger_a_list(model, like, first, reason):
    items = asked(model, like=[like])
    assert (items[0].app, items[0].reasons[0], items[0].source) == (first, reason, "similar")
    assert like not in ids(items)


def test_a_dismissal_counts_against_what_is_used_with_the_app():
    model = fit(world(HAS | {"keen": ""}, apps=APPS, dismissed={"fussy": "chat"}))
    keen, fussy = ({item.app: item for item in asked(model, user)} for user in ("keen", "fussy"))
    assert fussy["mail"].score == pytest.approx(keen["mail"].score - 1)
    assert fussy["mail"].contributions["feedback"] == -1
    assert fussy["pulse"] == keen["pulse"]


def test_an_app_sinks_further_the_more_it_is_ignored():
    shown = {f"viewer{count}": count for count in (2, 3, 10, 100)}
    rows = [{"user": user, "app": "chat", "count": count} for user, count in shown.items()]
    model = fit(world(HAS | dict.fromkeys(shown, ""), ignored=frame("ignored", rows)))
    chat = [next(i for i in asked(model, user) if i.app == "chat") for user in shown]
    losses = [item.contributions.get("feedback", 0) for item in chat]
    assert 0 == losses[0] > losses[1] > losses[2] > losses[3]
    assert ids(asked(model, "viewer100"))[-1] == "chat"


@pytest.mark.parametrize(("people", "first"), [(2, "chat"), (3, "mail")])
def test_three_peoples_dismissals_count_against_an_app_for_everybody(people, first):
    model = fit(world(HAS, dismissed=crowd("fussy", people, "chat")))
    assert listed(model, "stranger")[0].app == first


@pytest.mark.parametrize("old", "ad")
def test_the_latest_apps_say_more_than_old_ones(old):
    fans = {name: crowd(name, 4, "") for name in "abcd"}
    rows = [(people, app, 50) for name, people in fans.items() for app in (name, f"{name}-next")]
    rows += [(["me"], app, 90 if app == old else 2) for app in "abcd"]
    has, installs = taken_up(*rows)
    assert ids(listed(fit(world(has, installs=installs)), "me"))[3] == f"{old}-next"


def test_a_place_without_coordinates_is_widened_to_its_country():
    has = crowd("es", 6, "siesta") | crowd("se", 8, "fika")
    uses = [
        (user, app, key, value)
        for user, app in has.items()
        for key, value in (("country", user[:2]), ("location", f"{user[:2]}-{user[2] < '1'}"))
    ]
    first = listed(fit(world(uses=uses, visits={"me": "es-True"})), "me")[0]
    assert (first.app, first.reasons[0]) == ("siesta", "Used by people in your area")


def test_a_parent_category_holds_its_childrens_apps():
    evidence = world(HAS)
    labels = {"chess": ["Games > Board"], "go": ["Games"]}
    apps = frame(
        "apps",
        [row | {"categories": labels.get(row["id"], [])} for row in evidence.apps.to_dicts()],
    )
    model = fit(replace(evidence, apps=apps))
    assert ids(listed(model, None, category="games")) == ["chess", "go"]
    for spelling in "Games > Board", "games>board", "Board":
        assert ids(listed(model, None, category=spelling)) == ["chess"]


class TestTrends:
    @pytest.fixture(scope="class")
    @staticmethod
    def model():
        town, port = crowd("town", 20, ""), crowd("port", 4, "")
        early, late = [*town][:16], [*town][16:]
        has, installs = taken_up(
            (early, "steady", 20),
            (late, "steady", 2),
            ([*town][:8], "craze", 1),
            (port, "tides", 3),
            ([*town][:2], "secret", 0),
        )
        visits = dict.fromkeys(town, "town") | dict.fromkeys(port, "port")
        return fit(world(has, apps={"tides": "Maps"}, installs=installs, visits=visits))

    def test_what_outruns_its_past_comes_before_what_is_popular(self, model):
        items = asked(model, trending=True)
        assert ids(items) == ["craze", "tides", "steady", "secret"]
        assert (items[0].source, items[0].reasons[0]) == ("trending", "Trending this week")
        assert ["trend" in item.contributions for item in items] == [True, True, False, False]

    def test_they_narrow_to_a_place_or_a_category(self, model):
        first = asked(model, trending=True, context={"location": "port"})[0]
        assert (first.app, first.reasons[0]) == ("tides", "Trending around here")
        assert ids(asked(model, trending=True, category="Maps")) == ["tides"]

    def test_without_times_the_list_is_labelled_popular(self):
        assert asked(fit(world(HAS)), trending=True)[0].source == "popular"
