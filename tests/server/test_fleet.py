"""The fleet report, through the API, the command line and the console."""

import csv
import io
import random
import subprocess
import sys
from pathlib import Path

import pytest

from cli.sample import write_fleet
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.settings import Settings
from server.reports.fleet.keeping import current_fleet
from server.reports.fleet.phones import MAX_LIST_BYTES
from server.reports.fleet.survey import survey
from server.reports.fleet.views import NOTE, Report
from tests.browser import assert_accessible
from tests.server.test_access import logged_in
from tests.support import Api, load

GREED = "INTERNET|READ_SMS|SEND_SMS"
HEADER = "id,category,version,version_code,permissions"
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = "package:com.spy\r\npackage:torch versionCode:1\r\npackage:ruler\r\npackage:com.new\r\n"


def stock(site):
    """The torch's first version was greedy, and the cleaner's present one is."""
    load(site, apps=f"{HEADER}\ntorch,Tools,1.0,1,{GREED}\ncleaner,Tools,1.0,1,VIBRATE")
    apps = (
        f"torch,Tools,2.0,2,none\ncleaner,Tools,2.0,2,{GREED}\nruler,Tools,,,none\nvague,Tools,,,"
    )
    load(site, apps=f"{HEADER}\n{apps}", blocklist="package\ncom.spy")
    load(
        site,
        replace=True,
        installs="""
        user,device,app,version
        ann,phone,torch,1.0
        ann,phone,cleaner,1.0
        ann,phone,ruler,
        ann,tablet,torch,2.0
        bob,phone,com.spy,
        bob,phone,vague,
        bob,phone,com.stranger,
        """,
    )
    return Api(site)


@pytest.fixture
def fleet(embedded):
    return stock(embedded)


def cells(api, view, *columns, **query):
    items = api.get(f"/v1/fleet/{view}", **query)["items"]
    return [tuple(item[name] for name in columns) for item in items]


def test_people_are_flagged_by_the_version_that_they_have_and_by_blocklist(site):
    api = stock(site)
    assert cells(api, "findings", "user", "device", "app", "level", "exact") == [
        ("bob", "phone", "com.spy", "malicious", False),
        ("ann", "phone", "torch", "high", True),
    ]
    assert api.get("/v1/fleet") == {
        "people": 2,
        "devices": 3,
        "flagged_people": 2,
        "flagged_devices": 2,
        "installs": {"malicious": 1, "high": 1, "unknown": 2, "allowed": 0, "medium": 0, "low": 3},
        "changes": {"added": 0, "removed": 0, "updated": 0},
        "note": NOTE,
    }
    assert cells(api, "apps", "app", "reason", only="unknown") == [
        ("com.stranger", "It is not in the catalogue, and no blocklist names it"),
        ("vague", "No permission data was supplied"),
    ]
    assert cells(api, "devices", "user", "apps", "unknown", n=1) == [("bob", 3, 2)]


def test_an_allowed_app_is_counted_apart_and_a_clear_version_is_advised(fleet):
    fleet.post({"type": "install", "user": "bob", "app": "cleaner", "version": "3.0"})
    assert cells(fleet, "findings", "app", "exact", search="CLEAN") == [("cleaner", False)]
    fleet.judge("cleaner", "benign")
    assert cells(fleet, "findings", "app", search="clean") == []
    assert cells(fleet, "findings", "app", "level", only="allowed") == [("cleaner", "high")]


def test_changes_since_the_last_inventory_carry_their_risk_and_what_an_update_gained(fleet):
    installs = (
        "user,device,app,version\nann,phone,cleaner,2.0\nann,phone,com.spy,\nann,phone,ruler,"
    )
    load(fleet.site, replace=True, installs=f"{installs}\nann,tablet,torch,2.0")
    assert cells(fleet, "changes", "app", "change", "level", "difference") == [
        ("com.spy", "added", "malicious", None),
        (
            "cleaner",
            "updated",
            "high",
            "Since 1.0, it gains INTERNET, READ_SMS, SEND_SMS; drops VIBRATE",
        ),
        ("torch", "removed", "high", None),
    ]
    assert cells(fleet, "findings", "app", "change", user="ann") == [
        ("com.spy", "added"),
        ("cleaner", "updated"),
    ]


def test_a_mistyped_person_or_device_is_not_reported_as_clean(fleet):
    for query in ("user=anne", "user=ann&device=fone"):
        assert fleet("GET", f"/v1/fleet/findings?{query}").status_code == 404
        assert fleet("POST", f"/v1/fleet/check?{query}", data=PHONE).status_code == 404


def test_a_kept_report_always_equals_a_fresh_one_and_forgets_the_erased(fleet):
    draw, store = random.Random(1), fleet.site.store
    for _ in range(12):
        app = draw.choice(["torch", "ruler", "com.spy", "com.new"])
        event = {"user": draw.choice(["ann", "bob", "cy"]), "app": app, "device": "phone"}
        fleet.post(event | {"type": draw.choice(["install", "install", "uninstall"])})
        if draw.random() < 0.3:
            fleet.judge(app, draw.choice(["malicious", "none"]))
        kept, fresh = (Report(fleet.live, each) for each in (current_fleet(store), survey(store)))
        for view in ("findings", "changes"):
            assert kept.table(view, "all").equals(fresh.table(view, "all"))
    fleet("DELETE", "/v1/users/ann")
    assert ("ann",) not in cells(fleet, "devices", "user")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_pasted_list_is_checked_and_compared_without_being_stored(fleet, encoding):
    before, path = fleet.site.store.head(), "/v1/fleet/check?user=ann&device=tablet"
    answer = fleet("POST", path, data=PHONE.encode(encoding)).json
    assert [(each["app"], each["level"]) for each in answer["findings"]] == [
        ("com.spy", "malicious"),
        ("torch", "high"),
    ]
    assert answer["summary"]["installs"]["unknown"] == 1
    assert [each["app"] for each in answer["changes"]] == ["com.spy", "com.new", "ruler"]
    assert fleet.site.store.head() == before


def test_a_list_that_cannot_be_read_whole_is_refused(fleet):
    faults = {"error: no devices found": "lists no packages", f"{PHONE}packa": "row 5"}
    for text, message in faults.items():
        assert message in fleet("POST", "/v1/fleet/check", data=text).json["detail"]
    assert fleet("POST", "/v1/fleet/check", data=b"\n" * (MAX_LIST_BYTES + 1)).status_code == 413


def test_exports_keep_peoples_words_as_text_and_carry_the_note(fleet, page, tmp_path):
    load(fleet.site, apps=f"id,name\ncom.spy,{MARKUP}", installs="user,app\n=1+1,com.spy")
    fleet.sync()
    table = fleet("GET", "/v1/fleet/export").data.decode("utf-8-sig")
    first = next(csv.DictReader(io.StringIO(table)))
    assert (first["user"], first["name"], first["note"]) == ("'=1+1", MARKUP, NOTE)

    (file := tmp_path / "fleet.html").write_bytes(fleet("GET", "/v1/fleet/export?format=html").data)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(file.as_uri())
    assert all(text in page.inner_text("main") for text in (NOTE, MARKUP, "=1+1"))
    assert requested == [file.as_uri()]
    assert page.locator("img, script, a").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert_accessible(page)


def test_the_console_pages_the_report_and_takes_a_pasted_list(fleet):
    load(fleet.site, installs="user,app\n" + "".join(f"u{n:02},com.spy\n" for n in range(30)))
    browser = logged_in(fleet, fleet.key)
    second = browser.get("/fleet?view=findings&only=&search=&page=2").text
    assert "32 findings, page 2 of 2" in second and "u29" in second and "u00" not in second
    for view in ("apps", "devices", "changes"):
        assert NOTE in browser.get(f"/fleet?view={view}").text

    def check(**form):
        return browser.post("/fleet/check", data=form, headers=browser.csrf).text

    assert "Known to be malicious" in check(packages=PHONE)
    assert "lists no packages" in check(packages="nothing")
    assert check(packages=PHONE, format="csv").count(NOTE) == 2


def test_the_command_reads_standard_input_and_stores_nothing(vouch):
    with Installation(Settings(home=vouch.home)) as site:
        load(site, blocklist="package\ncom.spy")
        before = site.store.head()["position"]
        done = subprocess.run(
            [Path(sys.executable).with_name("vouch"), "audit", "-"],
            input=PHONE,
            env={"VOUCH_HOME": str(vouch.home)},
            capture_output=True,
            text=True,
        )
        assert done.stdout.splitlines()[1].split()[:2] == ["com.spy", "malicious"], done.stderr
        assert "1 malicious, 3 unknown" in done.stdout and NOTE in done.stdout
        assert site.store.head()["position"] == before


def test_the_samples_fleet_has_changes_a_lapsed_verdict_and_a_safer_app(trained, tmp_path):
    for folder in write_fleet(tmp_path) * 2:  # the demo may be run again
        run_import(trained, read([folder]))
    api = Api(trained)
    assert api.get("/v1/fleet")["changes"] == {"added": 7, "removed": 6, "updated": 4}
    assert [app["id"] for app in api.get("/v1/apps", only="lapsed")["items"]] == [
        "org.example.quickscan"
    ]
    assert cells(api, "apps", "safer_name", search="torch") == [("Plain Torch",)]
