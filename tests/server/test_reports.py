"""What the console shows, through the routes that give the same to programs."""

import pytest

from graph.errors import InvalidInput
from graph.installation import Installation
from graph.verdicts import set_verdict, state_of
from tests.support import Api, load, train
from workers.schedule import tick


def test_why_not_says_whether_an_app_is_owned_withheld_or_outranked(api):
    def why(app, **query):
        found = api.get("/v1/users/alice/explanation", app=app, **query)
        return found["answer"], found["rank"]

    ranking = api.apps("alice", n=1000)
    assert [why(ranking[at]) for at in (0, 9, 10, 99)] == [
        ("listed", 1),
        ("listed", 10),
        ("outranked", 11),
        ("outranked", 100),
    ]
    assert why(api.apps("alice", order="safest")[2], order="safest") == ("listed", 3)
    assert why("super bright TORCH") == why("gem casc") == ("withheld", None)
    assert why(api.get("/v1/users/alice")["apps"]["items"][0]["id"]) == ("owned", None)
    assert why("org.example.dosewise", category="Puzzle") == ("filtered", None)
    api.post({"type": "dismiss", "user": "alice", "app": ranking[0]})
    assert why(ranking[0]) == ("dismissed", None)
    load(api.site, apps="id\nbrand.new")
    api.sync()
    assert why("brand.new") == ("new", None)
    assert "Give the id" in api("GET", "/v1/users/alice/explanation?app=a").json["detail"]


def test_a_permission_report_counts_the_other_apps_of_the_category(site):
    load(
        site,
        apps="""
        id,category,permissions
        torch,Tools,CAMERA|READ_SMS|RECEIVE_SMS
        lamp,Tools,CAMERA
        ruler,Tools,none
        mystery,Tools,
        texter,Messaging,READ_SMS
        """,
    )
    api = Api(site)
    report = api.get("/v1/apps/torch/permissions")
    assert [(each["name"], each["asking"]) for each in report.pop("permissions")] == [
        ("READ_SMS", 0),
        ("RECEIVE_SMS", 0),
        ("CAMERA", 1),
    ]
    assert report == {
        "category": "Tools",
        "peers": 2,
        "items": [
            {"can": "read SMS", "grade": "grave", "asking": 0},
            {"can": "use the camera", "grade": "moderate", "asking": 1},
        ],
    }
    load(site, apps="id,permissions\nruler,READ_SMS")
    api.sync()
    assert api.get("/v1/apps/torch/permissions")["items"][0]["asking"] == 1
    assert api.get("/v1/apps/mystery/permissions")["items"] == []


def test_the_overview_counts_each_days_reactions_once(site):
    def event(type, day, **more):
        return {
            "type": type,
            "user": "ann",
            "app": "maps",
            "time": f"2026-03-0{day}T10:00Z",
            **more,
        }

    api = Api(site)
    events = [event("impression", day, id=f"i{n}") for n, day in enumerate([1, 1, 3])]
    events += [event("click", 1), event("install", 1, recommendation="r"), event("install", 3)]
    api.post(*events)
    api.post(*events)
    assert api.get("/v1/overview")["days"] == [
        {"day": "2026-03-01", "impressions": 2, "clicks": 1, "installs": 1},
        {"day": "2026-03-02", "impressions": 0, "clicks": 0, "installs": 0},
        {"day": "2026-03-03", "impressions": 1, "clicks": 0, "installs": 0},
    ]
    train(site)
    api.sync()
    api.post(event("click", 3))
    assert api.get("/v1/overview")["model"]["changes_since"] == 1


def test_a_corrected_category_shows_at_once_and_outlasts_training(api):
    app = api.get("/v1/apps", only="uncertain")["items"][0]["id"]
    corrected = api("PUT", f"/v1/apps/{app}/category", {"category": "puzzle "}).json
    assert (corrected["category"], corrected["category_source"]) == ("Puzzle", "given")
    assert app not in [each["id"] for each in api.get("/v1/apps", only="uncertain")["items"]]
    tick(Installation(api.site.settings.model_copy(update={"train_gap_minutes": 1e-9})))
    assert api.get("/v1/overview")["model"]["training"]
    train(api.site)
    api.sync()
    assert app in api.apps("nobody", category="Puzzle", n=100)


def test_an_app_is_not_cleared_for_permissions_that_the_reviewer_never_saw(site):
    load(site, apps="id,permissions\ntorch,SEND_SMS")
    seen = state_of(Api(site).get("/v1/apps/torch"))
    load(site, apps="id,permissions\ntorch,SEND_SMS|READ_SMS")
    with pytest.raises(InvalidInput, match="changed since you saw it"):
        set_verdict(site.store, "torch", "benign", "test", seen)


def test_a_profile_names_a_contact_only_if_it_is_a_user(site):
    load(site, calls="user,contact,count\nann,bob,2\nann,+447700900123,5", users="id\nbob")
    contacts = Api(site).get("/v1/users/ann")["contacts"]
    assert [(each["id"], each["count"]) for each in contacts["items"]] == [(None, 5), ("bob", 2)]
