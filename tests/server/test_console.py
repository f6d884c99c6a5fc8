"""Each flow of the console, in a real browser against a real server."""

import re
import shutil

import pytest
import xlsxwriter
from playwright.sync_api import expect

from graph.installation import Installation
from graph.settings import Settings
from tests.browser import assert_accessible
from tests.support import Vouch, load, write_tables

TORCH = "org.example.superbrighttorch"
MARKUP = "<img src=x onerror=alert(1)>'</script>"
HOSTILE = f"id,name,category,url\n../odd?,{MARKUP},{MARKUP},javascript:alert(1)\nsum,=1+1,Tools,"
PAGES = [
    *("/", "/people", "/person?id=alice&app=Stoop+Talk&location=gym", "/apps", f"/app?id={TORCH}"),
    *("/review", "/review?queue=uncertain", "/import", "/jobs", "/keys", "/audit-trail", "/cypher"),
    *("/fleet", "/fleet?view=changes", "/fleet/check", "/quality", "/doctor", "/docs"),
    "/habits?id=alice&for=usage",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory, sample_home):
    home = shutil.copytree(sample_home, tmp_path_factory.mktemp("console") / "home")
    with Installation(Settings(home=home)) as site:
        load(site, apps=HOSTILE, usage="user,app\nalice,../odd?")
    with Vouch(home, train_gap_minutes=600) as vouch:
        yield vouch.serve(vouch.key("admin"))


def log_in(page, server, path="/"):
    page.open = lambda path: page.goto(f"{server.base_url}{path}")
    page.open(path)
    page.get_by_label("Key").fill(server.headers["Authorization"].split()[1])
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    page.wait_for_load_state()
    return page


@pytest.fixture
def console(page, server):
    """At the overview. The first to want it logs in, and the others take its cookie."""
    if cookies := getattr(server, "login", None):
        page.context.add_cookies(cookies)
        page.open = lambda path: page.goto(f"{server.base_url}{path}")
        page.open("/")
    else:
        server.login = log_in(page, server).context.cookies()
    return page


def press(page, name):
    page.get_by_role("button", name=name).click()
    page.wait_for_load_state()  # so that the next page's scripts have run


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def listed(page):
    return page.locator("#results h3 a")


def offered(server):
    return server.get("/v1/users/nobody/recommendations?n=1000").text


def test_a_login_is_needed_and_leads_back_to_the_page_that_was_asked_for(page, server):
    page.goto(f"{server.base_url}/apps")
    page.get_by_label("Key").fill("wrong")
    press(page, "Log in")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    assert_accessible(page)
    log_in(page, server, "/apps?level=high")
    expect(page.locator("tbody tr")).to_have_count(3)
    press(page, "Log out")
    page.open("/apps")
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_page_is_accessible_fits_and_loads_nothing_from_elsewhere(
    console, server, width, scheme
):
    console.set_viewport_size({"width": width, "height": 800})
    console.emulate_media(color_scheme=scheme)
    requested = []
    console.on("request", lambda request: requested.append(request.url))
    for path in PAGES:
        policy = console.open(path).headers["content-security-policy"]
        assert "default-src" in policy and "unsafe" not in policy, path
        expect(console.locator(".opblock" if path == "/docs" else "h1").first).to_be_visible()
        assert_accessible(console)
        assert console.evaluate("document.documentElement.scrollWidth") <= width, path
    assert all(url.startswith(str(server.base_url)) for url in requested)


def test_the_overview_shows_the_graph_the_risk_the_response_and_what_to_do(console):
    expect(console.locator(".tiles")).to_contain_text(re.compile(r"People\s*308"))
    expect(console.locator("main")).to_contain_text(
        re.compile(r"Trained .*changes have come in", re.S)
    )
    console.wait_for_function("() => globalThis.Chart?.getChart(document.querySelector('canvas'))")
    rates = console.evaluate("Chart.getChart(document.querySelector('canvas')).data.datasets")
    assert [len(series["data"]) for series in rates] == [28, 28]
    follow(console, "3 high-risk apps are withheld, awaiting a verdict")
    expect(console.locator(".queue li")).to_have_count(3)


def test_lists_have_search_and_paging(console):
    follow(console, "People")
    follow(console, "Next")
    expect(console.get_by_label("Pages")).to_contain_text("308 people, page 2 of 13")
    console.get_by_role("searchbox").press_sequentially("ALIC")
    expect(console.locator(".names a")).to_have_text(["alice"])
    follow(console, "Apps")
    console.get_by_role("searchbox").fill("bright torch")
    expect(console.locator("tbody a")).to_have_text(["Super Bright Torch"])


def test_a_persons_page_explains_their_list_and_follows_place_time_and_order(console, server):
    def served(**query):
        items = server.get("/v1/users/alice/recommendations", params=query).json()["items"]
        return [item["name"] for item in items]

    console.open("/person?id=alice")
    expect(listed(console)).to_have_text(served())
    assert console.locator("#results li").first.locator("rect").count() >= 4
    expect(console.locator(".drawing canvas").first).to_be_visible()
    assert console.evaluate("document.querySelector('.drawing').graph.nodes().length") > 10

    console.get_by_label("Place").first.select_option("gym")
    assert served(location="gym") != served()
    expect(listed(console)).to_have_text(served(location="gym"))
    expect(console.locator(".moved").first).to_be_visible()
    console.get_by_label("Time").select_option(label="Weekend night")
    console.get_by_label("Order").select_option("safest")
    expected = served(location="gym", time="2026-03-07T23:00", order="safest")
    expect(listed(console)).to_have_text(expected)
    console.reload()
    expect(listed(console)).to_have_text(expected)

    answers = {"Natter": "owned", TORCH: "withheld", "Stoop Talk": "outranked", "zzz": "No app"}
    for app, answer in answers.items():
        console.get_by_label("Why not this app?").fill(app)
        console.keyboard.press("Enter")
        expect(console.locator("#why")).to_contain_text(answer)


def test_an_apps_page_sets_its_permissions_beside_its_categorys(console):
    console.open(f"/app?id={TORCH}")
    expect(console.locator("tbody tr").first).to_contain_text(
        re.compile(r"Read SMS\s*grave\s*0 of 9")
    )
    expect(console.locator("main")).to_contain_text("Tools, given by the catalogue")
    console.open("/app?id=org.example.driprate")
    expect(console.locator("main")).to_contain_text("Medical, predicted from its text")
    expect(console.locator("section", has_text="Similar apps").locator("li")).to_have_count(6)


def test_a_verdict_takes_one_key_press_and_can_be_undone(console, server):
    follow(console, "Review")
    console.get_by_role("button", name="Allow Super Bright Torch").press("Enter")
    expect(console.get_by_role("status")).to_be_focused()
    assert TORCH in offered(server)
    expect(console.locator(".queue li")).to_have_count(2)
    console.keyboard.press("Tab")
    console.keyboard.press("Enter")
    expect(console.locator(".queue li")).to_have_count(3)
    assert TORCH not in offered(server)

    press(console, "Block Turbo Cleaner")
    follow(console, "Verdicts (2)")
    press(console, "Withdraw the verdict on Turbo Cleaner")
    expect(console.get_by_role("link", name="Withheld apps (3)")).to_be_visible()


def test_a_correction_takes_one_click_and_undoing_it_brings_the_guess_back(console, server):
    def state():
        return server.get("/v1/apps/org.example.oddjobs").json()

    before = state()
    console.open("/review?queue=uncertain")
    console.get_by_role("combobox", name="Category of Odd Jobs").fill("Odds & Ends")
    press(console, "Confirm the category of Odd Jobs")
    expect(console.get_by_role("status")).to_contain_text("Odd Jobs is in Odds & Ends.")
    assert state()["category_source"] == "given"
    press(console, "Undo")
    expect(console.get_by_role("link", name="Odd Jobs")).to_be_visible()
    assert state() == before


def test_jobs_can_be_run_watched_and_rolled_back(console, server):
    before = server.get("/readyz").json()["snapshot"]
    follow(console, "Jobs")
    press(console, "Run now")
    expect(console.locator(".badge:is(.queued, .running)").first).to_be_visible()
    expect(console.locator(".badge:is(.queued, .running, .failed)")).to_have_count(
        0, timeout=120_000
    )
    expect(console.locator("tbody tr").first).to_contain_text(re.compile(r"\d\.\d\ss"))
    assert server.get("/readyz").json()["snapshot"] != before
    console.once("dialog", lambda dialog: dialog.accept())
    press(console, "Roll back")
    expect(console.get_by_role("status")).to_contain_text("previous model serves")
    assert server.get("/readyz").json()["snapshot"] == before


def test_a_new_installation_goes_from_a_dropped_file_to_a_list(page, vouch):
    server = vouch.serve(vouch.key("admin"))
    log_in(page, server)
    expect(page.get_by_role("heading", name="Get started")).to_be_visible()
    assert_accessible(page)
    follow(page, "Import a file")
    text = "who;package;when\nann;maps;03/04/2026\nbob;chess;soon\nbob;news;04/04/2026"
    dropped = page.evaluate_handle(
        """text => {
            const files = new DataTransfer();
            files.items.add(new File([text], "dump.csv"));
            return files;
        }""",
        text,
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text("names no table. Choose the table")
    page.get_by_label("Table").first.select_option("usage")
    expect(page.get_by_role("alert")).to_contain_text("has no user column")
    page.get_by_label("who").select_option("user")
    expect(page.get_by_label("Preview of")).to_contain_text("when=soon")
    page.get_by_label("when").select_option("time")
    expect(page.get_by_role("alert")).to_contain_text("Choose the date order")
    page.get_by_label("Date order").select_option("day-first")
    expect(page.get_by_label("Preview of")).to_contain_text("2026-04-03")
    expect(page.get_by_label("Bad rows").locator("td")).to_contain_text(["3", "time", "soon"])
    assert_accessible(page)
    assert server.get("/v1/users").json()["total"] == 0

    press(page, "Import 2 rows, and skip 1")
    expect(page.locator(".notice.done")).to_contain_text("Imported 2 rows of usage, and skipped 1")
    follow(page, "Overview")
    page.get_by_role("link", name="See what ann is offered").click(timeout=90_000)
    expect(listed(page)).to_have_text(["news"])
    page.close()  # before its server stops


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("usage.png", b"\x89PNG\r\n\x1a\n\xff\x00", "a format that Vouch does not read"),
        ("apps.xlsx", b"id\nmaps", "not an xlsx workbook"),
        ("usage.csv", b"", "is empty"),
        ("apps.csv", f"{MARKUP},name\n1,2".encode(), "has no id column"),
    ],
)
def test_a_wrong_file_gets_a_message_beside_the_upload(console, server, name, content, message):
    before = server.get("/v1/overview").json()["counts"]
    console.open("/import")
    console.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})
    expect(console.locator("#upload").get_by_role("alert")).to_contain_text(message)
    expect(console.locator("#upload button, main img")).to_have_count(0)
    assert server.get("/v1/overview").json()["counts"] == before


def test_a_key_is_shown_once_works_and_can_be_revoked(console, server):
    def status():
        return server.get("/v1/jobs", headers={"Authorization": f"Bearer {key}"}).status_code

    follow(console, "Keys")
    console.get_by_label("What it is for").fill("shop")
    press(console, "Make a key")
    key = console.locator("code.whole").inner_text()
    assert status() == 200
    console.reload()
    assert key not in console.content()
    expect(console.get_by_role("cell", name="shop", exact=True)).to_have_count(1)
    console.once("dialog", lambda dialog: dialog.accept())
    press(console, "Revoke shop")
    expect(console.get_by_role("status")).to_contain_text("revoked")
    assert status() == 401
    follow(console, "The audit trail")
    expect(console.locator("tbody tr").first).to_contain_text("key revoked")


def test_cypher_answers_as_a_table_or_a_drawing_and_says_what_is_wrong(console):
    follow(console, "Cypher")
    press(console, "Run")
    expect(console.locator("#answer canvas").first).to_be_visible()
    assert console.evaluate("document.querySelector('.drawing').graph.edges().length") == 25
    assert_accessible(console)
    assert console.get_by_label("Examples").locator("option").count() == 17
    console.get_by_label("Examples").select_option(label="Who is like whom")
    console.locator("#query").press("Control+Enter")
    expect(console.locator("#answer th")).to_have_text(["person", "shared", "jaccard"])
    console.locator("#query").fill("MATCH (n:App) DELETE n")
    press(console, "Run")
    expect(console.get_by_role("alert")).to_be_visible()
    expect(console.locator("#query")).to_have_value("MATCH (n:App) DELETE n")


def test_an_apps_own_words_stay_text_in_pages_and_spreadsheets(console):
    console.open("/person?id=alice&app=..%2Fodd%3F")
    console.locator("#why").get_by_role("link", name=MARKUP).click()
    expect(console.locator("h1")).to_contain_text(MARKUP)
    expect(console.locator("main")).to_contain_text("javascript:alert(1)")
    for path in (None, "/apps?search=onerror", "/person?id=alice", "/review?queue=uncertain"):
        if path:
            console.open(path)
        expect(console.locator("main img, main script, a[href^='javascript']")).to_have_count(0)

    console.open("/cypher")
    console.locator("#query").fill("MATCH (a:App {id: $id}) RETURN a.name AS `=name`")
    console.get_by_label("Parameters").fill('{"id": "sum"}')
    with console.expect_download() as download:
        press(console, "Download as CSV")
    assert download.value.path().read_text("utf-8-sig").split() == ["'=name", "'=1+1"]


def test_a_page_that_does_not_exist_says_so(console):
    console.allow_errors("status of 404")
    for path, message in {"/nowhere": "no such route", "/person?id=zzz": "no such user"}.items():
        assert console.open(path).status == 404
        expect(console.locator("main")).to_contain_text(message)


def test_a_stale_page_cannot_allow_an_app_that_has_been_blocked_since(console, server):
    console.open("/review")
    server.put(f"/v1/apps/{TORCH}/verdict", json={"verdict": "malicious"})
    press(console, "Allow Super Bright Torch")
    expect(console.get_by_role("alert")).to_contain_text("changed since you saw it")
    assert TORCH not in offered(server)
    server.put(f"/v1/apps/{TORCH}/verdict", json={"verdict": None})


def test_a_session_that_has_ended_says_so_and_keeps_the_query(console, server):
    console.open("/cypher")
    console.locator("#query").fill("RETURN 42")
    console.context.clear_cookies()
    press(console, "Run")
    expect(console.get_by_role("alert")).to_contain_text("nothing was done")
    console.get_by_label("Key").fill(server.headers["Authorization"].split()[1])
    press(console, "Log in")
    expect(console.locator("#query")).to_have_value("RETURN 42")


def test_a_workbook_is_mapped_a_sheet_at_a_time_and_choices_end_with_their_file(console, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for title, header in {"locations": ["id", "Name"], "users": ["Name", "note"]}.items():
            sheet = book.add_worksheet(title)
            sheet.write_row(0, 0, header)
            sheet.write_row(1, 0, ["first", "second"])
    console.open("/import")
    console.set_input_files("#file", tmp_path / "book.xlsx")
    expect(console.locator("#upload")).to_contain_text("choose that sheet")
    console.get_by_label("Sheet").select_option("users")
    console.locator("[data-column=Name]").select_option("id")
    expect(console.get_by_label("Preview of").locator("td")).to_have_text(
        ["2", "first", "note=second"]
    )

    for encoding in ("windows-1252", "utf-8"):
        content = "user,location,time\nJürgen,gym,2026-03-01T10:00Z".encode(encoding)
        console.set_input_files(
            "#file", {"name": "visits.csv", "mimeType": "text/csv", "buffer": content}
        )
        if encoding != "utf-8":
            expect(console.get_by_role("alert")).to_contain_text("Choose the encoding")
            console.get_by_label("Encoding").fill(encoding)
            console.keyboard.press("Enter")
        expect(console.get_by_label("Preview of")).to_contain_text("Jürgen")
        press(console, "Import 1 row")
        expect(console.locator(".notice.done")).to_be_visible()
    expect(console.locator(".notice.done")).to_contain_text("1 was stored already")


def test_an_import_shows_its_progress(console, tmp_path):
    """Last, since its rows would slow down the tests that share the server."""
    rows = "".join(f"alice,gym,{1_700_000_000 + n}\n" for n in range(150_000))
    console.open("/import")
    console.set_input_files(
        "#file", write_tables(tmp_path, visits=f"user,location,time\n{rows}") / "visits.csv"
    )
    press(console, "Import 150,000 rows")
    console.wait_for_function(
        "() => /Importing/.test(document.querySelector('#progress').textContent)"
    )
    expect(console.locator(".notice.done")).to_contain_text("Imported 150,000 rows")
    expect(console.locator("#progress")).to_be_hidden()
