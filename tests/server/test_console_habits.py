"""The console's page of habits: one flow in a browser, and the rest as plain forms."""

import html
import re
from threading import Thread

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.browser import assert_accessible
from tests.server.test_access import logged_in
from tests.support import Api, load, train

PHONE = "+44 7700 900123"
MARKUP = "<img src=x onerror=alert(1)>"
LEARNED = "IF contact is #1 THEN outcome is rejected"
NIGHTS = "IF time is Fri 22:00-07:00 AND busy is yes THEN outcome is missed"


@pytest.fixture
def api(embedded):
    """Ann rejects one caller and accepts another, at all hours."""
    calls = (
        f"ann,{contact},{outcome},2026-03-{1 + n % 28:02}T{n * 7 % 24:02}:{minute}:00Z"
        for contact, outcome, count, minute in (
            (PHONE, "rejected", 60, 10),
            ("+44 7700 900456", "accepted", 50, 40),
        )
        for n in range(count)
    )
    load(
        embedded,
        apps=f"id,name\norg.example.odd,{MARKUP}\norg.example.maps,Town Maps",
        usage="user,app\nann,org.example.maps\nann,org.example.odd\nbob,org.example.maps",
        calls="\n".join(("user,contact,outcome,time", *calls)),
    )
    train(embedded, "habits")
    return Api(embedded)


@pytest.fixture
def url(api):
    with make_server("127.0.0.1", 0, api.app, threaded=True) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.port}"
        server.shutdown()


@pytest.fixture
def post(api):
    browser = logged_in(api, api.key)

    def post(query="id=ann", **fields):
        answer = browser.post(f"/habits?{query}", data=fields, headers=browser.csrf)
        assert answer.status_code == 200
        return answer.text

    post.browser = browser
    return post


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def stored(api):
    return {rule["rule"]: rule["state"] for rule in api.get("/v1/users/ann/rules")["items"]}


def test_rules_are_read_asked_and_changed_in_place(page, api, url):
    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    def rule(text):
        return page.locator(".rules > li", has=page.locator(".wording", has_text=text))

    def day(name):
        return page.get_by_role("list", name=name, exact=True).locator("> li")

    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{url}/person?id=ann")
    page.get_by_label("Key").fill(api.key)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="their habits").click()
    expect(rule(LEARNED)).to_contain_text("right 60 of 60 times")
    expect(day("Sat")).to_contain_text(["guess"])
    expect(page.locator(".anytime")).to_contain_text("rejected if contact is #1")
    page.wait_for_load_state()

    new, mistaken = page.get_by_label("A new rule"), NIGHTS.replace("22:00", "25:00")
    new.fill(mistaken)
    press("Add")
    expect(page.get_by_role("alert")).to_contain_text("expected a time of day")
    expect(new).to_have_value(mistaken)
    expect(new).to_be_focused()
    for text in (NIGHTS, "IF wifi is corp THEN busy is yes"):
        new.fill(text)
        new.press("Enter")
        expect(rule(text)).to_contain_text("The rule is added.")
    expect(day("Sat").first).to_contain_text(re.compile(r"00:00–07:00.*missed if busy is", re.S))
    page.get_by_label("Have a call").select_option("missed")
    expect(page.locator("#ways details", has_text="and wifi is corp")).to_contain_text(NIGHTS)

    page.get_by_label("Contact", exact=True).fill(PHONE)
    page.get_by_role("combobox", name="wifi").fill("corp")
    page.get_by_role("combobox", name="Day").select_option("Sat")
    page.get_by_label("Time", exact=True).fill("06:30")
    press("Ask")
    expect(page.locator(".verdict")).to_have_text("missed rule · 100%")
    expect(page.locator(".trace")).to_contain_text(f"Lost: {LEARNED}")
    expect(day("Sat").locator(".activity")).to_have_text(["missed", "rejected"])
    assert day("Fri").last.bounding_box()["y"] > day("Sat").last.bounding_box()["y"]

    rule(NIGHTS).get_by_text("Edit").click()
    rule(NIGHTS).get_by_label("Wording").fill(NIGHTS.replace("07:00", "06:00"))
    press("Save")
    expect(page.locator(".verdict")).to_contain_text("rejected rule")
    for button, state, source in (
        ("Disable", "disabled", "guess"),
        ("Enable", "active", "rule"),
        ("Delete", None, "guess"),
        ("Bring back", "active", "rule"),
    ):
        press(button, rule(LEARNED))
        expect(page.locator(".verdict")).to_contain_text(source)
        assert stored(api).get(LEARNED) == state
    page.once("dialog", lambda dialog: dialog.accept())
    press("Delete", rule("THEN busy is yes"))
    expect(rule("THEN busy is yes")).to_have_count(0)

    page.set_viewport_size({"width": 360, "height": 800})
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not any("900123" in each for each in (*requested, page.url))

    page.context.clear_cookies()
    page.allow_errors("status of 40[13]")
    press("Ask")
    expect(page.get_by_role("heading", name="What if")).to_have_count(0)


def test_apps_go_by_name_and_names_stay_text(post):
    page = post("id=ann&for=usage", do="add", new="IF always THEN app is org.example.odd")
    assert MARKUP not in page
    assert f"Which of their apps now? {MARKUP} rule · 100% Town Maps guess" in words(page)
    assert f"Mon 00:00–24:00 {MARKUP} rule" in words(page)
    assert "It is under Apps." in post(do="add", new="IF weekends THEN app is Town Maps")


def test_a_deleted_rule_can_be_found_later_and_a_link_changes_nothing(api, post):
    id = next(r["id"] for r in api.get("/v1/users/ann/rules")["items"] if r["rule"] == LEARNED)
    post.browser.get(f"/habits?id=ann&do=delete&rule={id}")
    assert LEARNED in stored(api)
    post(do="delete", rule=id)
    assert re.search(f"1 deleted rule, .* {LEARNED} .* Bring back", words(post()))


def test_the_threshold_relearns_and_an_empty_list_says_why(api, post):
    page = post(do="threshold", percent="100")
    rules = api.get("/v1/users/ann/rules")
    assert rules["confidence"] == 1 and LEARNED not in page
    assert rules["remarks"]["calls"] in words(page)
    assert "nothing to guess from" in post("id=bob")


def test_a_crowded_week_folds_what_is_possible(post):
    for hour in range(1, 10, 2):
        page = post(
            do="add", new=f"IF 0{hour}:00-0{hour}:30 AND mood is sad THEN outcome is missed"
        )
    assert re.search(r"Mon 00:00–.*? possible 01:00–01:30 missed if mood is sad", words(page))


def test_bad_input_is_named_and_kept(api, post):
    before = stored(api)
    for fields, fault in (
        ({"more": "mood=sad\nhappy"}, "line 2: write KEY=VALUE"),
        ({"more": f"mood={'x' * 300}"}, "up to 256 plain characters"),
        ({"fact.contact": "#99"}, "There is no contact #99"),
        ({"do": "threshold", "percent": "0.8"}, "from 50 to 100"),
        ({"do": "threshold", "percent": "nan"}, "from 50 to 100"),
        ({"do": "reword", "rule": "gone", "text": "IF x is y THEN a is b"}, "no such rule"),
    ):
        page = post(**fields)
        assert fault in page and [*fields.values()][-1] in page, fields
    assert stored(api) == before
