"""What the API and the console say of one app's risk, and of safer apps."""

import hashlib
import shutil

import pytest

from graph.installation import Installation
from graph.schema import APP
from graph.settings import Settings
from tests.graph.apks import apk, uses
from tests.server.test_access import logged_in
from tests.support import Api, load, train

GREED = "INTERNET|READ_SMS|SEND_SMS"
TORCH = "Turns the camera flash into a bright torch"
HEADER = "id,name,category,description,permissions,version,version_code"
CATALOGUE = f"""{HEADER},verdict
greedy,Glare,Tools,{TORCH},{GREED},2.0,2,
plain,Beam,Tools,A bright torch that uses the camera flash,CAMERA,1.0,1,
worse,Dazzle,Tools,{TORCH} for free,{GREED}|READ_CONTACTS,,,
blocked,Spark,Tools,{TORCH} at night,none,,,malicious
vague,Glow,Tools,{TORCH} in a tap,,,,
game,Lantern Quest,Puzzle,{TORCH} to solve riddles,none,,,
plugin,Strobe,Tools,A plugin that turns the camera flash torch into a strobe,none,,,
skins,Colours,Tools,Colours for the bright Glare torch and its flash,none,,,
cleaner,Sweep,Tools,Frees storage by deleting caches,{GREED},,,
""" + "".join(f"tool{n},Tool{n},Tools,Measures thing{n} in unit{n},VIBRATE,,,\n" for n in range(30))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    with Installation(Settings(home=tmp_path_factory.mktemp("torches"))) as site:
        load(site, apps=f"{HEADER}\ngreedy,,,,INTERNET,1.0,1\nplain,,,,{GREED},0.9,0")
        load(site, apps=CATALOGUE)
        train(site)
    return site.settings.home


@pytest.fixture
def shop(home, tmp_path):
    with Installation(Settings(home=shutil.copytree(home, tmp_path / "shop"))) as site:
        yield Api(site)


def safer(api, app):
    return [item["app"] for item in api.get(f"/v1/apps/{app}/safer")["items"]]


def test_a_safer_app_has_the_same_purpose_and_known_lower_risk_and_passes_the_gate(shop):
    [item] = shop.get("/v1/apps/greedy/safer")["items"]
    assert item["app"] == "plain"
    assert item["reasons"] == ["Cannot read SMS, or send SMS", "But can use the camera"]
    assert "plain" in safer(shop, "blocked")
    assert safer(shop, "cleaner") == safer(shop, "plain") == []
    shop.judge("plain", "malicious")
    assert safer(shop, "greedy") == []
    assert shop("GET", "/v1/apps/none/safer").status_code == 404


def test_a_handful_of_apps_is_enough_and_an_ordinary_name_is_no_brand(embedded):
    apps = f"""
    id,name,category,description,permissions
    greedy,Super Flashlight,Tools,The brightest LED flashlight,{GREED}
    plain,Flashlight,Tools,A simple LED flashlight,none
    boss,Root Flashlight,System,A simple LED flashlight,ACCESS_SUPERUSER
    sums,Calculator,Tools,A simple calculator,none
    chess,Chess,Games,Play the classic board game,none
    """
    load(embedded, apps=apps)
    assert "vouch train" in Api(embedded)("GET", "/v1/apps/greedy/safer").json["detail"]
    train(embedded)
    assert safer(Api(embedded), "greedy") == ["plain"]


def test_the_fleet_is_told_of_a_safer_app_or_of_a_clear_version(shop):
    load(shop.site, installs="user,app,version\nann,greedy,2.0\nbob,plain,0.9")
    items = shop.get("/v1/fleet/findings")["items"]
    assert {each["app"]: (each["update_to"], each["safer"]) for each in items}["greedy"] == (
        None,
        "plain",
    )
    assert [each["update_to"] for each in items if each["app"] == "plain"] == ["1.0"]


def test_the_command_lists_safer_apps(vouch, home):
    shutil.copytree(home, vouch.home)
    assert [row["app"] for row in vouch.table("similar", "greedy", "--safer")] == ["plain"]


def test_an_app_comes_with_its_scores_parts_and_its_versions(shop):
    app = shop.get("/v1/apps/greedy")
    assert sum(part["points"] for part in app["contributions"]) == pytest.approx(
        app["risk"]["score"]
    )
    assert [(each["version"], each["current"], each["update"]) for each in app["versions"]] == [
        ("2.0", True, "Since 1.0, it gains READ_SMS, SEND_SMS"),
        ("1.0", False, None),
    ]
    load(shop.site, apps="id,permissions,anti_features\ngreedy,CAMERA,Ads|Tracking")
    shop.sync()
    app = shop.get("/v1/apps/greedy")
    assert (app["contributions"], app["anti_features"]) == (None, ["Ads", "Tracking"])


def test_each_permission_is_explained_with_those_that_android_adds(shop):
    load(shop.site, apps="id,category,permissions\nspy,Tools,ACCESS_FINE_LOCATION|READ_SMS|a.b.C")
    shop.sync()
    found = {each["name"]: each for each in shop.get("/v1/apps/spy/permissions")["permissions"]}
    assert [name for name in found if found[name]["implied"]] == ["ACCESS_COARSE_LOCATION"]
    assert (found["READ_SMS"]["protection"], found["READ_SMS"]["asking"]) == ("dangerous", 3)
    assert found["a.b.C"]["protection"] == "unknown"


def test_suspicion_orders_the_review_queue(shop):
    for id, suspicion in {"cleaner": 0.9, "greedy": 0.5, "worse": 0.1}.items():
        shop.site.store.write(lambda tx, id=id, p=suspicion: tx.put(APP, id=id, risk_suspicion=p))
    shop.live.load()
    queue = shop.get("/v1/apps", only="withheld")["items"]
    assert [(app["id"], app["suspicion"]) for app in queue] == [
        ("cleaner", 0.9),
        ("greedy", 0.5),
        ("worse", 0.1),
    ]


def test_a_lapsed_verdict_is_queued_with_every_difference_until_it_is_judged_again(shop):
    shop.judge("tool1", "benign")
    for code, permissions in ((2, "VIBRATE|READ_SMS"), (3, "VIBRATE|READ_SMS|CAMERA")):
        load(shop.site, apps=f"id,version_code,permissions\ntool1,{code},{permissions}")
    shop.sync()
    [app] = shop.get("/v1/apps", only="lapsed")["items"]
    assert app["update"] == "Since code 2, it gains CAMERA. As updated, it gains READ_SMS"
    assert app["update"] in logged_in(shop, shop.key).get("/review?queue=lapsed").text
    shop.judge("tool1", "benign")
    assert shop.get("/v1/apps", only="lapsed")["total"] == 0


def test_an_uploaded_apk_is_scored_and_not_stored(shop):
    before, data = shop.site.store.head(), apk(uses(*GREED.split("|")))
    found = shop("POST", "/v1/risk", data=data).json
    assert (found["level"], found["permissions"]) == ("high", GREED.split("|"))
    assert found["sha256"] == [hashlib.sha256(data).hexdigest()]
    assert shop.site.store.head() == before


def test_a_failed_analysis_shows_on_the_apps_page_with_its_hash(shop):
    assert shop("POST", "/v1/risk", data=b"PK").json["fault"]
    shop("POST", "/v1/imports?name=bad.apk", data=b"PK")
    text = logged_in(shop, shop.key).get("/app?id=bad.apk").text
    assert "Its analysis failed" in text and hashlib.sha256(b"PK").hexdigest() in text
