"""The widget in Chromium, on the example shop's strict page, with a real server behind it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import count, pairwise
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from graph.installation import Installation
from graph.keys import create_key
from graph.settings import Settings
from tests.browser import assert_accessible
from tests.support import Vouch, eventually, free_port, load

SHOP = Path(__file__).parents[2] / "clients" / "example-shop" / "shop.py"
MARKUP = "<img src=x onerror=alert(1)><b>Bold</b>"
LINKED = "org.example.plaintorch"
ODD_APPS = f"""
    id,name,url,icon
    {LINKED},,/?opened,/static/icon.svg
    org.example.sumpad,{MARKUP},javascript:alert(1),"data:image/svg+xml,<svg/>"
    org.example.squarescan,=1+1,"data:text/html,hello",JaVaScRiPt:alert(1)
    org.example.truelevel,{"Long" * 50},http://[,/static/missing.png
"""
MOUNT = """attributes => {
  const shops = document.querySelector("vouch-recommendations");
  window.mounted = document.createElement("vouch-recommendations");
  for (const [name, value] of Object.entries(attributes)) mounted.setAttribute(name, value);
  window.causes = [];
  mounted.addEventListener("vouch-error", (event) => causes.push(event.detail.error.message));
  shops.replaceWith(mounted);
}"""
HIDE_TAB = "Object.defineProperty(document, 'hidden', {value: true, configurable: true})"
NUMBERS = count()


@pytest.fixture(scope="module")
def shop_port():
    return free_port()


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory, sample_home, shop_port):
    home = shutil.copytree(sample_home, tmp_path_factory.mktemp("widget") / "home")
    with Installation(Settings(home=home)) as site:
        load(site, apps=ODD_APPS)
        key = create_key(site, "admin", "", "test")[1]
    origin = f"http://127.0.0.1:{shop_port}"
    with Vouch(home, cors_origins=origin, train_gap_minutes=600) as vouch:
        yield vouch.serve(key)


@pytest.fixture(scope="module")
def shop(server, shop_port):
    key = server.post("/v1/keys", json={"role": "service"}).json()["key"]
    command = [sys.executable, "-B", "-m", "flask", "--app", SHOP, "run", f"--port={shop_port}"]
    settings = {"VOUCH_URL": str(server.base_url), "VOUCH_KEY": key}
    url = f"http://127.0.0.1:{shop_port}"
    with subprocess.Popen(command, env=os.environ | settings) as process:
        try:
            eventually(lambda: httpx.get(url, trust_env=False).is_success)
            yield url
        finally:
            process.kill()


class Widget:
    """A widget for a person whom no other test knows, in the place of the shop's own."""

    def __init__(self, page, server, shop):
        self.page, self.server, self.shop = page, server, shop
        self.user = f"shopper/{next(NUMBERS)} é"
        self.cards = page.locator(".card:visible")
        self.names = self.cards.locator(".name")
        self.message = page.locator(".message")
        self.lists = re.compile(r"/shopper.*/recommendations")
        self.renewals = []

    def token(self, user=None, **query):
        return self.server.post(f"/v1/users/{user or self.user}/tokens", params=query).json()[
            "token"
        ]

    def mount(self, **attributes):
        self.page.goto(self.shop, wait_until="domcontentloaded")
        given = {"user": self.user, "token": self.token(), "n": 3} | attributes
        self.page.evaluate(MOUNT, {name: value for name, value in given.items() if value})

    def show(self, **attributes):
        self.mount(**attributes)
        self.cards.first.wait_for()

    def set(self, **attributes):
        script = "all => Object.entries(all).forEach((each) => mounted.setAttribute(...each))"
        self.page.evaluate(script, attributes)

    def renew_with(self, make):
        def answer(user):
            self.renewals.append(user)
            return make()

        self.page.expose_function("newToken", answer)
        self.page.evaluate("() => { mounted.getToken = newToken }")

    def offered(self, user=None, **query):
        path = f"/v1/users/{user or self.user}/recommendations"
        return self.server.get(path, params={"n": 3} | query).json()["items"]

    def expect_list(self, user=None, **query):
        expect(self.names).to_have_text([item["name"] for item in self.offered(user, **query)])

    def stored(self, type, user=None):
        """The (app, recommendation) of each such event that the server holds."""
        self.page.wait_for_timeout(1)  # lets routes and callbacks run
        data = self.server.get(f"/v1/users/{user or self.user}/export").json()
        events = data.get("feedback_event", [])
        return sorted((e["app"], e["recommendation"]) for e in events if e["type"] == type)

    def refuse(self, url, status, times=None, **headers):
        """Answer as a failing server would. Returns the times of all requests, as they come."""
        self.page.allow_errors(f"status of {status}")
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Access-Control-Allow-Origin": self.shop, "Access-Control-Expose-Headers": "*"}
        asked = []

        def answer(route):
            asked.append(time.monotonic())
            if times and len(asked) > times:
                route.continue_()
            else:
                route.fulfill(status=status, headers=headers, body="<h1>Sorry</h1>")

        self.page.route(url, answer)
        return asked

    def hold(self, url):
        """The next such request, which waits until the test lets it go."""
        held = []
        self.page.route(url, lambda route: held.append(route), times=1)
        return lambda: eventually(lambda: self.page.wait_for_timeout(1) or held)[0]

    def dismiss_button(self, name):
        return self.page.get_by_role("button", name=f"Dismiss {name}", exact=True)


@pytest.fixture
def widget(page, server, shop):
    return Widget(page, server, shop)


def test_the_shop_shows_each_persons_list_with_reasons_and_risks(page, widget, shop):
    policy = page.goto(shop).headers["content-security-policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy
    widget.expect_list("alice", n=6)
    for card, item in zip(widget.cards.all(), widget.offered("alice", n=6), strict=True):
        expect(card.locator(".reason")).to_have_text(item["reasons"])
        expect(card.locator(".risk")).to_contain_text(item["risk"]["reason"])
    page.get_by_role("button", name="Bob").click()
    widget.expect_list("bob", n=6)
    page.get_by_label("Place").select_option("gym")
    page.get_by_label("Order").select_option("safest")
    widget.expect_list("bob", n=6, location="gym", order="safest")


def test_an_install_in_the_shop_is_credited_to_the_list_that_led_to_it(page, widget, shop):
    page.goto(shop)
    page.get_by_role("button", name="Newcomer").click()
    widget.expect_list("newcomer", n=6)
    first = widget.offered("newcomer")[0]
    widget.cards.first.click()
    expect(page.get_by_role("heading")).to_have_text(first["name"])
    assert_accessible(page)
    page.get_by_role("button", name="Install").click()
    expect(widget.cards).to_have_count(6)
    assert first["name"] not in widget.names.all_inner_texts()
    installs = widget.server.get("/v1/users/newcomer/export").json()["install_event"]
    credited = [(e["app"], e["recommendation"]) for e in installs if e["recommendation"]]
    assert eventually(lambda: widget.stored("click", "newcomer")) == credited


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 320)])
def test_each_risk_has_its_own_words_and_shape_and_is_legible(page, widget, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 700})
    widget.server.put("/v1/apps/org.example.bubblesafari/verdict", json={"verdict": "benign"})
    levels = {item["risk"]["level"]: item for item in widget.offered(n=1000)}
    page.route(
        widget.lists,
        lambda route: route.fulfill(
            response=route.fetch(), json={"id": "a", "items": list(levels.values()), "next": None}
        ),
    )
    widget.show(n=4)
    badges = page.locator(".badge")
    words = {
        "low": "Low risk",
        "medium": "Medium risk",
        "high": "High risk",
        "unknown": "Risk unknown",
    }
    assert levels.keys() == words.keys()
    expect(badges).to_have_text([words[level] for level in levels])
    assert len({path.get_attribute("d") for path in badges.locator("path").all()}) == 4
    surface = {"light": "rgb(255, 255, 255)", "dark": "rgb(27, 32, 39)"}[scheme]
    expect(widget.cards.first).to_have_css("background-color", surface)
    assert_accessible(page)


def test_odd_names_stay_text_and_only_web_addresses_are_used(page, widget):
    page.allow_errors("status of 404.*missing.png")
    page.set_viewport_size({"width": 320, "height": 4000})
    widget.show(category="Tools", n=20)
    assert {MARKUP, "=1+1"} < set(widget.names.all_inner_texts())
    expect(widget.cards.locator("b")).to_have_count(0)
    expect(widget.cards.locator("img")).to_have_attribute("src", f"{widget.shop}/static/icon.svg")
    links = widget.cards.locator("a").evaluate_all("links => links.map((link) => link.href)")
    assert len(links) == widget.cards.count() - 3
    assert all(link.startswith(("http://127.0.0.1", "https://")) for link in links)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_page_themes_it_with_variables_and_parts(page, widget):
    widget.show()
    page.evaluate("""() => {
      mounted.style.setProperty("--vouch-radius", "3px");
      document.styleSheets[0].insertRule("::part(badge low) { text-transform: uppercase }");
    }""")
    expect(widget.cards.first).to_have_css("border-radius", "3px")
    expect(page.locator(".badge.low").first).to_have_css("text-transform", "uppercase")


def test_only_cards_that_were_seen_are_reported_and_only_once(page, widget):
    page.set_viewport_size({"width": 360, "height": 600})
    page.clock.pause_at(time.time() + 1)
    with page.expect_response(widget.lists) as answer:
        widget.show(n=8)
    listed = answer.value.json()
    first, *_, last = [(item["app"], listed["id"]) for item in listed["items"]]
    sent = []
    page.on("request", lambda r: r.method == "POST" and sent.extend(r.post_data_json["events"]))

    def look(script, milliseconds):
        page.evaluate(script)
        page.wait_for_timeout(100)  # for the browser to lay the page out
        page.clock.run_for(milliseconds)

    look("mounted.style.opacity = 0", 2000)
    look("mounted.style.opacity = 1; scrollTo(0, 900)", 200)
    look(
        f"scrollTo(0, 0); {HIDE_TAB}",
        2000,
    )
    assert widget.stored("impression") == []
    look("delete document.hidden", 2000)
    assert eventually(lambda: widget.stored("impression")) == [first]
    look("scrollTo(0, 1e5)", 2000)
    eventually(lambda: last in widget.stored("impression"))
    look("scrollTo(0, 0)", 2000)
    assert len(sent) == len(widget.stored("impression")) <= 4


def test_a_click_is_stored_though_the_page_has_gone(page, widget):
    page.allow_errors("status of 404.*missing.png")
    with page.expect_response(widget.lists) as answer:
        widget.show(category="Tools", n=20)
    clicked = [(LINKED, answer.value.json()["id"])]
    # The server answers nothing, not even the preflight, until the browser has left.
    os.killpg(widget.server.process.pid, signal.SIGSTOP)
    try:
        page.get_by_role("link", name="Plain Torch").press("Enter")
        page.wait_for_url(f"{widget.shop}/?opened", wait_until="commit")
    finally:
        os.killpg(widget.server.process.pid, signal.SIGCONT)
    assert eventually(lambda: widget.stored("click"), 10) == clicked
    assert clicked[0] in widget.stored("impression")


def test_a_dismissed_app_is_replaced_and_focus_moves_to_the_next(page, widget):
    names = [item["name"] for item in widget.offered(n=5)]
    widget.show()
    widget.names.first.focus()
    page.keyboard.press("Tab")
    for _ in range(3):
        page.keyboard.down("Enter")  # held, so it repeats
    # A dismissal counts against similar apps, so the newcomer need not be the next in line.
    anything = re.compile(".")
    expect(widget.names).to_have_text([*names[1:3], anything])
    newcomer = widget.names.last.inner_text()
    expect(widget.dismiss_button(names[1])).to_be_focused()
    expect(page.get_by_role("status")).to_have_text(f"{names[0]} dismissed.")
    widget.dismiss_button(names[1]).dblclick()
    expect(widget.names).to_have_text([names[2], newcomer, anything])
    assert len(widget.stored("dismiss")) == 2
    assert not set(names[:2]) & {item["name"] for item in widget.offered()}


def test_dismissing_every_app_at_once_ends_in_the_empty_state(page, widget):
    total = len(widget.offered(category="Weather", n=100))
    widget.show(category="Weather")
    for _ in range(total):
        widget.cards.locator(".dismiss").first.press("Space")
    expect(widget.message).to_contain_text("Nothing to recommend here yet.")
    expect(page.get_by_role("group", name="Recommended apps")).to_be_focused()
    assert len(widget.stored("dismiss")) == total
    assert_accessible(page)


def test_a_dismissal_that_fails_is_shown_and_undone(page, widget):
    widget.show()
    names = widget.names.all_inner_texts()
    widget.refuse("**/v1/events", 500)
    widget.dismiss_button(names[1]).click()
    expect(page.get_by_role("alert")).to_contain_text(f"{names[1]} could not be dismissed")
    expect(widget.names).to_have_text(names)
    expect(widget.dismiss_button(names[1])).to_be_focused()
    assert_accessible(page)
    page.unroute_all()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_count(0)
    eventually(lambda: widget.stored("dismiss"))


def test_a_dismissal_that_fails_after_a_reload_is_undone_too(page, widget):
    page.allow_errors("status of 500")
    names = [item["name"] for item in widget.offered(n=3)]
    widget.show()
    dismissal = widget.hold("**/v1/events")
    widget.dismiss_button(names[0]).click()
    widget.set(n=2)
    expect(widget.names).to_have_text(names[1:])
    dismissal().fulfill(status=500, headers={"Access-Control-Allow-Origin": widget.shop})
    expect(widget.names).to_have_text(names[:2])
    expect(page.get_by_role("alert")).to_contain_text("could not be dismissed")


def test_a_slow_list_shows_as_loading_and_never_replaces_a_newer_one(page, widget):
    slow = widget.hold(widget.lists)
    widget.mount(category="Puzzle")
    expect(page.locator("vouch-recommendations:state(loading) .placeholder")).to_have_count(3)
    assert_accessible(page)
    asked = []
    page.on("request", lambda request: widget.lists.search(request.url) and asked.append(request))
    widget.set(category="Fitness", n=2, order="safest")
    widget.expect_list(category="Fitness", n=2, order="safest")
    slow().continue_()
    page.wait_for_timeout(150)
    widget.expect_list(category="Fitness", n=2, order="safest")
    assert len(asked) == 1


def test_a_failed_list_can_be_tried_again(page, widget):
    widget.refuse(widget.lists, 500, times=1)
    widget.mount()
    expect(widget.message).to_contain_text("Recommendations could not be loaded.")
    assert_accessible(page)
    page.get_by_role("button", name="Try again").press("Enter")
    widget.expect_list()
    expect(page.get_by_role("group", name="Recommended apps")).to_be_focused()


def test_a_bad_attribute_is_named_to_the_page(page, widget):
    page.allow_errors("status of 422")
    widget.mount(n="many")
    widget.set(n=3, order="cheapest")
    expect(widget.message).to_be_visible()
    first, second = page.evaluate("causes")
    assert first.startswith("n: ") and second.startswith("422: order: ")


def test_a_short_retry_after_is_waited_out(widget):
    asked = widget.refuse(widget.lists, 503, times=1, Retry_After="1")
    widget.mount()
    widget.expect_list()
    assert [later - earlier >= 1 for earlier, later in pairwise(asked)] == [True]


def test_nothing_is_sent_during_a_long_retry_after(page, widget):
    page.clock.pause_at(time.time() + 1)
    asked = widget.refuse(widget.lists, 429, times=1, Retry_After="40")
    widget.mount()
    expect(widget.message).to_contain_text("Try again in 40 seconds")
    page.get_by_role("button", name="Try again").click()
    widget.set(n=2)
    expect(widget.message).to_be_visible()
    assert len(asked) == 1
    page.clock.fast_forward(40_000)
    page.get_by_role("button", name="Try again").click()
    widget.expect_list(n=2)


def test_a_server_that_stays_down_is_tried_three_times(widget):
    asked = widget.refuse(widget.lists, 502)
    widget.mount()
    expect(widget.message).to_be_visible()
    assert len(asked) == 3


def test_a_token_is_renewed_before_it_ends_and_then_left_alone(page, widget):
    page.clock.install()
    widget.show(token=widget.token(seconds=600))
    widget.renew_with(lambda: fresh)
    fresh = widget.token(seconds=3600)
    for seconds, renewals in [(400, 0), (150, 1), (600, 1)]:
        page.clock.fast_forward(seconds * 1000)
        page.wait_for_timeout(100)
        assert widget.renewals == [widget.user] * renewals
    with page.expect_request(widget.lists) as request:
        widget.set(n=2)
    assert request.value.headers["authorization"] == f"Bearer {fresh}"


def test_a_clock_that_is_days_ahead_causes_no_renewals(page, widget):
    page.clock.install(time=time.time() + 3 * 86_400)
    widget.mount(token=None)
    widget.renew_with(widget.token)
    widget.expect_list()
    page.clock.fast_forward(120_000)
    page.wait_for_timeout(100)
    assert len(widget.renewals) == 1


def test_calls_that_meet_a_revoked_token_share_one_renewal(page, widget):
    page.allow_errors("status of 401")
    key = widget.server.post("/v1/keys", json={"role": "service"}).json()
    headers = {"Authorization": f"Bearer {key['key']}"}
    doomed = widget.server.post(f"/v1/users/{widget.user}/tokens", headers=headers).json()["token"]
    widget.show(token=doomed)
    widget.renew_with(widget.token)
    widget.server.delete(f"/v1/keys/{key['id']}").raise_for_status()
    page.locator(".dismiss").evaluate_all("buttons => buttons.forEach((each) => each.click())")
    eventually(lambda: len(widget.stored("dismiss")) == 3)
    expect(widget.cards).to_have_count(3)
    assert len(widget.renewals) == 1


def test_a_callback_that_gives_bad_tokens_is_not_called_in_a_loop(page, widget):
    page.allow_errors("status of 401")
    widget.mount(token="wrong")
    expect(widget.message).to_be_visible()
    widget.renew_with(lambda: "also wrong")
    eventually(lambda: page.evaluate("causes.length") == 2)
    page.wait_for_timeout(200)
    expect(widget.message).to_be_visible()
    assert len(widget.renewals) == 1
    widget.set(token=widget.token())
    widget.expect_list()


def test_a_new_user_never_sees_the_last_ones_list(page, widget):
    page.allow_errors("status of 403")
    widget.show(user="alice", token=widget.token("alice"))
    widget.set(token=widget.token("bob"), user="bob")
    widget.expect_list("bob")
    widget.renew_with(widget.token)
    widget.set(user=widget.user)
    widget.expect_list()
    page.evaluate("mounted.removeAttribute('user')")
    expect(widget.cards).to_have_count(0)


def test_a_callback_may_be_set_before_the_script_has_run(page, widget):
    # The page's two scripts change places, and the widget's is loaded twice.
    script = widget.server.get("/widget.js").text
    page.route("**/widget.js", lambda route: route.fulfill(path=SHOP.parent / "static" / "shop.js"))
    page.route("**/shop.js", lambda route: route.fulfill(body=script * 2))
    page.goto(widget.shop)
    widget.expect_list("alice", n=6)
