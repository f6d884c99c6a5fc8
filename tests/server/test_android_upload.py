"""Android's inputs on the console's Import page."""

from playwright.sync_api import expect

from tests.browser import assert_accessible
from tests.graph.test_call_logs import NUMBER, call, log
from tests.server.test_console import log_in, press


def test_the_import_page_asks_whose_a_list_of_packages_or_a_call_log_is(page, vouch):
    server = vouch.serve(vouch.key("admin"), until="/healthz")
    log_in(page, server, "/import")
    file = {"name": "phone.txt", "mimeType": "text/plain", "buffer": b"package:org.example.maps"}
    page.set_input_files("#file", file)
    expect(page.locator("#upload").get_by_role("alert")).to_contain_text("Name the person below")
    page.get_by_label("Person's id").fill("ann")
    page.keyboard.press("Tab")
    page.keyboard.type("pixel", delay=40)  # while the answer about the person arrives
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="pixel", exact=True)).to_be_visible()
    assert_accessible(page)
    press(page, "Import 1 row")
    expect(page.locator(".notice.done")).to_contain_text("Imported 1 row")
    [device] = server.get("/v1/users/ann/export").json()["inventories"]
    assert device["device"] == "pixel"

    file = {"name": "calls.xml", "mimeType": "text/xml", "buffer": log(call()).encode()}
    page.set_input_files("#file", file)
    expect(page.locator("#upload").get_by_role("alert")).to_contain_text("Name the person below.")
    page.get_by_label("Person's id").fill("ann")
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="accepted")).to_be_visible()
    assert NUMBER[3:] not in page.content()
    press(page, "Import 1 row")
    expect(page.locator(".notice.done")).to_contain_text("Imported 1 row of calls")
