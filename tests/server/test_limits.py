"""Allow and deny lists, caution, and the lists that are for nobody in particular."""

import shutil

import pytest

from graph.installation import Installation
from graph.settings import Settings
from tests.support import Api, load, train

APPS = """
id,name,category,permissions
notes,Notes,Tools,none
maps,Maps,Navigation,ACCESS_BACKGROUND_LOCATION|INTERNET
text,Text,Tools,READ_CONTACTS|INTERNET
blank,Blank,Tools,
"a,b",Comma,Tools,none
spy,Spy,Tools,none
"""
USAGE = "user,app\n" + "\n".join(
    f"{user},{app}" for user in "abcd" for app in ("notes", "maps", "text", "blank", "spy", "own")
)
LISTS = (
    "/v1/users/ann/recommendations",
    "/v1/recommendations",
    "/v1/trending",
    "/v1/apps/own/similar",
)
EVERY = {"notes", "maps", "text", "blank", "a,b"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Installation(Settings(home=tmp_path_factory.mktemp("limits"))) as site:
        load(site, apps=APPS, usage=USAGE, users="id\nann")
        train(site)
        Api(site).judge("spy", "malicious")
    return site.settings.home


@pytest.fixture
def api(home, tmp_path):
    with Installation(Settings(home=shutil.copytree(home, tmp_path / "home"))) as site:
        yield Api(site)


def apps(api, path=LISTS[0], **query):
    return {item["app"] for item in api.get(path, **query)["items"]}


@pytest.mark.parametrize("path", LISTS)
def test_every_kind_of_list_can_be_narrowed_but_never_past_the_gate(api, path):
    assert apps(api, path) == EVERY
    assert apps(api, path, allow="notes, spy|nothing") == {"notes"}
    assert apps(api, path, allow=["a,b", "maps"], deny="maps") == {"a,b"}
    assert apps(api, path, allow="") == set()
    assert apps(api, path, deny=["notes", "maps"]) == EVERY - {"notes", "maps"}
    assert apps(api, path, rule_out="Location") == EVERY - {"maps", "blank"}


def test_a_stored_list_applies_at_once_on_every_server(api):
    other = Api(api.site)
    api("PUT", "/v1/lists/approved", {"apps": ["notes", "spy", "later"]})
    assert apps(other, allow_list="approved") == {"notes"}
    assert apps(other, allow_list="approved", allow="maps") == {"notes", "maps"}
    assert apps(other, deny_list="approved") == EVERY - {"notes"}
    assert other.get("/v1/lists")["items"] == [{"name": "approved", "size": 3}]
    api("PUT", "/v1/lists/more", {"apps": ["maps"]})
    assert apps(other, deny_list=["approved", "more"]) == EVERY - {"notes", "maps"}
    api("DELETE", "/v1/lists/approved")
    assert other("GET", f"{LISTS[0]}?deny_list=approved").status_code == 422


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("allow_list=aproved", 'no list of apps named "aproved"'),
        ("rule_out=locatoin", '"locatoin" is not a kind of access'),
        ("allow_list=", "no list of apps"),
        ("allow-list=x", "spell it allow_list"),
        ("caution=paranoid", "caution"),
        ("diversity=2", "diversity"),
        ("deny=" + "x," * 501, "at most 500"),
    ],
)
def test_a_mistaken_limit_is_refused_rather_than_ignored(api, query, cause):
    answer = api("GET", f"{LISTS[0]}?{query}")
    assert (answer.status_code, cause in answer.json["detail"]) == (422, True)


def test_a_persons_wishes_follow_their_token_to_every_list(api):
    token = api("POST", "/v1/users/ann/tokens").json["token"]
    api("PUT", "/v1/users/ann/preferences", {"rule_out": ["location"]}, key=token)
    for path in (*LISTS[:3], "/v1/apps/notes/similar"):
        listed = {item["app"] for item in Api(api.site)("GET", path, key=token).json["items"]}
        assert listed | {"notes"} == EVERY - {"maps", "blank"}
    assert api.get("/v1/users/ann/explanation", app="maps")["answer"] == "filtered"
    api("PUT", "/v1/users/ann/preferences", {"rule_out": []})
    assert apps(api) == EVERY


def test_caution_scales_risk_and_strictness_admits_only_low_risk(api):
    def loss(**query):
        items = api.page("ann", **query)["items"]
        return next(item["contributions"]["risk"] for item in items if item["app"] == "blank")

    assert loss(caution="relaxed") == pytest.approx(loss() / 4)
    api("PUT", "/v1/users/ann/preferences", {"caution": "strict"})
    assert api.get("/v1/users/ann/preferences") == {"caution": "strict", "rule_out": []}
    assert {item["risk"]["level"] for item in api.page("ann")["items"]} == {"low"}
    assert "blank" in apps(api, caution="normal")


def test_trends_at_an_unknown_place_are_refused(api):
    assert 'the id "moon"' in api("GET", "/v1/trending?location=moon").json["detail"]


def test_a_token_cannot_learn_of_an_unlisted_app_by_naming_it(api):
    token = api("POST", "/v1/users/ann/tokens").json["token"]
    assert api.get("/v1/recommendations", like="own")["source"] == "similar"
    assert api("GET", "/v1/recommendations?like=own", key=token).json["source"] == "popular"


def test_impressions_count_at_once_and_after_training_until_a_click(api):
    def loss():
        api.sync()
        items = api.page("ann")["items"]
        return next(i["contributions"].get("feedback", 0) for i in items if i["app"] == "notes")

    shown = {"type": "impression", "user": "ann", "app": "notes"}
    api.post(*[shown] * 8)
    assert (live := loss()) < -0.5
    assert api.apps("ann")[0] != "notes"
    train(api.site)
    assert loss() == pytest.approx(live)
    api.post(shown)
    assert loss() < live
    api.post(shown | {"type": "click"})
    assert loss() == 0
    train(api.site)
    assert loss() == 0


def test_a_dismissal_counts_against_close_apps_at_once_as_it_does_after_training(api):
    def losses():
        api.sync()
        return {i["app"]: i["contributions"].get("feedback", 0) for i in api.page("ann")["items"]}

    api.post({"type": "dismiss", "user": "ann", "app": "notes"})
    live = losses()
    assert live["maps"] < live["a,b"] == 0
    train(api.site)
    assert losses() == live
