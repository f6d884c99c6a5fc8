import random

import polars as pl
import pytest

from graph.holdings import holdings
from server import schemas
from server.live import people, stage
from tests.support import Api, load, train


def eligible(api, user):
    held = api.site.store.read(lambda tx: holdings(tx, pl.DataFrame({"source": [user]})))
    allowed = {app["id"] for app in api.get("/v1/apps", n=1000)["items"] if not app["withheld"]}
    return allowed - set(held["target"])


def event(type, app, user="alice"):
    return {"type": type, "user": user, "app": app}


def test_a_list_is_explained_and_its_contributions_add_up(api):
    page = schemas.Page(**api.page("alice"))
    assert (len(page.items), page.source) == (10, "personal")
    assert [item.score for item in page.items] == sorted(
        (i.score for i in page.items), reverse=True
    )
    for item in page.items:
        assert item.reasons
        assert sum(item.contributions.values()) == pytest.approx(item.score)


def test_a_long_list_holds_every_eligible_app_and_none_that_the_person_has(api):
    assert sorted(api.apps("alice", n=1000)) == sorted(eligible(api, "alice"))


def test_an_unknown_user_gets_a_labelled_fallback(api):
    page = api.page("nobody")
    assert (len(page["items"]), page["source"]) == (10, "popular")


def test_a_new_users_first_install_makes_their_list_personal(api):
    api.post(event("install", "org.example.dosewise", "newcomer"))
    assert api.page("newcomer")["source"] == "personal"
    assert api.apps("newcomer") != api.apps("nobody")


def test_a_category_narrows_the_list_in_any_letter_case(api):
    items = api.page("alice", category="puzzle", n=3)["items"]
    assert [item["category"] for item in items] == ["Puzzle"] * 3
    assert api.apps("alice", category="No such thing") == []


def test_the_place_and_the_time_adjust_the_list(api):
    assert api.apps("nobody", location="hospital") != api.apps("nobody", location="gym")
    assert api.apps("nobody", time="2026-03-04T08:00") != api.apps(
        "nobody", time="2026-03-04T23:00"
    )
    assert api.apps("nobody", **{"context.location": "gym"}) == api.apps("nobody", location="gym")


def test_a_time_is_read_by_its_own_offset_or_else_on_the_users_clock(api):
    load(api.site, users="id,timezone\nalice,Asia/Tokyo")
    train(api.site, "ranking")
    api.sync()

    def at(time):
        return api.page("alice", time=time, n=50)["items"]

    morning = at("2026-03-05T08:00")
    for same in ("2026-03-04T23:00Z", "1772665200", "1772665200000", "2026-03-05T08:00 01:00"):
        assert at(same) == morning
    assert at("2026-03-04T23:00+00:00") != morning


@pytest.mark.parametrize("order", ["balanced", "safest"])
def test_cursors_and_offsets_give_the_same_pages_and_reach_the_end(api, order):
    seen, cursor = [], ""
    while cursor is not None:
        page = api.page("alice", n=17, order=order, cursor=cursor)
        apps = [item["app"] for item in page["items"]]
        assert apps == api.apps("alice", n=17, order=order, offset=len(seen))
        seen, cursor = seen + apps, page["next"]
    assert sorted(seen) == sorted(eligible(api, "alice"))


def test_a_cursors_pages_do_not_overlap_when_events_arrive(api):
    seen, cursor = [], ""
    while cursor is not None:
        page = api.page("alice", cursor=cursor)
        seen, cursor = seen + [item["app"] for item in page["items"]], page["next"]
        api.post(event("install", seen[-1]), event("dismiss", seen[-2]))
    assert len(seen) == len(set(seen))
    assert eligible(api, "alice") <= set(seen)


@pytest.mark.parametrize("type", ["dismiss", "install", "usage"])
def test_an_event_takes_an_app_off_the_list_at_once_and_for_good(api, type):
    first = api.apps("alice")[0]
    api.post(event(type, first))
    assert first not in api.apps("alice", n=1000)
    assert first not in Api(api.site).apps("alice", n=1000)


def test_an_impression_or_a_click_hides_nothing(api):
    before = api.apps("alice")
    api.post(event("impression", before[0]), event("click", before[0]))
    assert api.apps("alice") == before


def test_imported_installs_leave_the_list_without_retraining(api):
    first = api.apps("alice")[0]
    load(api.site, installs=f"user,app\nalice,{first}")
    api.sync()
    assert first not in api.apps("alice", n=1000)


@pytest.mark.parametrize("seed", range(4))
def test_lists_follow_the_graph_through_any_changes(api, seed, monkeypatch):
    monkeypatch.setattr(people, "MAX_CHANGES", 6)
    monkeypatch.setattr(stage, "MAX_REPLAY", 3)
    pick = random.Random(seed)
    apps = [app["app"] for app in api.get("/v1/users/alice/export")["installed"][:6]]
    apps += api.apps("alice", n=6)
    idle = Api(api.site)
    for _ in range(12):
        app = pick.choice(apps)
        match pick.choices(["events", "import", "verdict"], [8, 1, 1])[0]:
            case "events":
                types = pick.choices(
                    ["install", "uninstall", "usage", "dismiss"], [3, 5, 2, 1], k=3
                )
                api.post(*(event(type, pick.choice(apps)) for type in types))
            case "import":
                load(api.site, installs=f"user,app\nalice,{app}", replace=pick.random() < 0.5)
            case "verdict":
                api.judge(app, "malicious")
        assert set(api.apps("alice", n=1000)) == eligible(api, "alice")
    idle.sync()
    assert set(idle.apps("alice", n=1000)) == eligible(api, "alice")


def test_similar_apps_are_alike_and_leave_out_the_app_itself(api):
    items = api.get("/v1/apps/org.example.dosewise/similar", n=1000)["items"]
    assert "org.example.dosewise" not in [item["app"] for item in items]
    assert "Medical" in [item["category"] for item in items[:3]]


def test_an_app_that_is_newer_than_the_model_can_be_asked_about(api):
    api.post(event("install", "just.seen"))
    assert api.get("/v1/apps/just.seen")["withheld"] == "not_offered"
    assert len(api.get("/v1/apps/just.seen/similar")["items"]) == 10


def test_ids_are_text_whatever_they_hold(embedded):
    load(embedded, usage="user,app\n007,a\n7,b\nx/y ü?,c/d")
    train(embedded)
    api = Api(embedded)
    assert sorted(api.apps("007")) == ["b", "c/d"]
    assert sorted(api.apps("x%2Fy%20%C3%BC%3F")) == ["a", "b"]
    assert api.get("/v1/apps/c%2Fd")["id"] == "c/d"
    assert api("DELETE", "/v1/users/007/tokens").status_code == 405


def test_before_any_training_a_list_says_what_to_do_and_events_are_taken(site):
    api = Api(site)
    answer = api("GET", "/v1/users/ann/recommendations")
    assert (answer.status_code, "vouch train" in answer.json["detail"]) == (503, True)
    assert api.post(event("install", "maps")) == {"stored": 1, "ignored": 0}
