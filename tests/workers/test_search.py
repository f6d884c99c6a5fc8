import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from werkzeug import Response

from graph.errors import InvalidInput
from graph.schema import APP, IN_CATEGORY
from graph.settings import Settings
from tests.support import load, rows, train
from tests.workers.stand_in import run_job, serving, with_settings
from workers import searxng
from workers.doctor import examine


def page(*results, unresponsive=()):
    body = {"results": results, "answers": [], "unresponsive_engines": unresponsive}
    return Response(json.dumps(body), mimetype="application/json")


def trickle():
    while True:
        time.sleep(0.02)
        yield " "


class SearXNG:
    """Answers as the documentation of its search API says, unless given another `answer`."""

    def __init__(self):
        self.queries, self.times = [], []
        self.answer = lambda query: page({"url": "u", "title": query, "content": "Found"})

    def __call__(self, request):
        if request.path not in ("/", "/search"):
            return Response(status=404)
        if request.values.get("format") != "json":
            return Response("<html>", mimetype="text/html")
        self.queries.append(request.values["q"])
        self.times.append(time.monotonic())
        return self.answer(request.values["q"])


@pytest.fixture
def service(embedded):
    with serving(stand_in := SearXNG()) as stand_in.url:
        with_settings(embedded, search_url=stand_in.url, search_rate=60_000)
        yield stand_in


def catalogue(site, size):
    load(site, apps="id,name\n" + "\n".join(f"a{n:02},Name{n:02}" for n in range(size)))


def test_nothing_is_searched_for_by_default(embedded):
    catalogue(embedded, 1)
    assert run_job(embedded, "search") == "off"
    assert rows(embedded, APP, "web_searched") == [(None,)]


def test_a_name_is_searched_for_once_until_it_changes_or_the_answer_is_old(site, service):
    with_settings(site, search_url=f"{service.url}/search", search_rate=60_000)
    load(site, apps="id,name\na,Rook\nb,Pawn\nc,Unheard")
    found = service.answer
    service.answer = lambda query: page() if "Unheard" in query else found(query)
    assert run_job(site, "search") == "3 apps searched for, 0 to go"
    assert rows(site, APP, "id", "web_snippets") == [
        ("a", "Rook app. Found"),
        ("b", "Pawn app. Found"),
        ("c", ""),
    ]
    assert run_job(site, "search") == "0 apps searched for, 0 to go"
    load(site, apps="id,name\na,Castle")
    long_ago = datetime.now(UTC) - timedelta(days=200)
    site.store.write(lambda tx: tx.put(APP, id="b", web_searched=long_ago))
    run_job(site, "search")
    assert service.queries[3:] == ["Castle app", "Pawn app"]


def test_only_the_names_of_offered_catalogue_apps_leave(embedded, service):
    load(embedded, apps="id,name,offered\na,Rook,\nb,Unreleased,false\nc,,\nd,!!!,")
    load(embedded, installs="user,app\nann,org.clinic")
    load(embedded, apps="id,name,verdict\norg.clinic,Clinic,benign")
    run_job(embedded, "search")
    assert service.queries == ["Rook app"]


def test_a_name_is_never_search_syntax(embedded, service):
    load(embedded, apps="id,name\na,!!g :fr <9 -K-9 site:Mail&format=csv\nb," + "long " * 50)
    run_job(embedded, "search")
    assert service.queries == ["g fr 9 K-9 site Mail&format csv app", "long " * 20 + "app"]


def test_a_run_keeps_to_its_rate_and_time_and_the_next_goes_on(embedded, service):
    catalogue(with_settings(embedded, search_rate=600, search_seconds=0.35), 30)
    started = time.monotonic()
    run_job(embedded, "search")
    assert 1 <= (first := len(service.queries)) <= 4
    assert all(at - started >= 0.1 * turn for turn, at in enumerate(service.times))
    run_job(embedded, "search")
    assert service.queries[first] == f"Name{first:02} app"


def test_apps_that_the_classifier_knows_least_of_go_first(embedded, service):
    load(embedded, apps="id,name,description,category\na,A,Text,\nb,B,,Games\nc,C,,")
    run_job(embedded, "search")
    assert service.queries == ["C app", "B app", "A app"]


def test_snippets_are_few_short_and_plain(embedded, service):
    catalogue(embedded, 1)
    long = {"title": "A\x00\x1b\nb", "content": "c" * 999}
    service.answer = lambda _: page({"content": None}, *[long] * 20)
    run_job(embedded, "search")
    assert rows(embedded, APP, "web_snippets") == [("\n".join(["A b. " + "c" * 295] * 4),)]


FAULTS = {
    "add json to search.formats": (lambda: Response(status=403), 1),
    "pass_ip in its limiter.toml": (lambda: Response(status=429), 1),
    "302, so check VOUCH_SEARCH_URL": (lambda: Response(None, 302, {"Location": "/"}), 1),
    "it answered 500": (lambda: Response(status=500), 3),
    "not SearXNG's JSON": (lambda: Response("<html>"), 3),
    "engines did not respond": (lambda: page(unresponsive=[["wikipedia", "timeout"]]), 3),
    "over 2 MB": (lambda: Response(" " * 3_000_000), 3),
    "no answer in 0.2 s": (lambda: Response(trickle()), 3),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failing_service_is_reported_left_alone_and_asked_again_later(
    embedded, service, monkeypatch, fault
):
    catalogue(embedded, 5)
    (response, tries), working = FAULTS[fault], service.answer
    service.answer = lambda _: response()
    with monkeypatch.context() as patch:
        patch.setattr(searxng, "_TIMEOUT_SECONDS", 0.2 if "no answer" in fault else 10)
        assert fault in run_job(embedded, "search")
    assert len(service.queries) <= tries
    service.answer = working
    assert run_job(embedded, "search") == "5 apps searched for, 0 to go"


def test_names_that_always_fail_do_not_hold_up_the_rest(embedded, service):
    catalogue(embedded, 5)
    working = service.answer
    service.answer = lambda query: Response(status=500) if query < "Name03" else working(query)
    run_job(embedded, "search")
    assert run_job(embedded, "search").startswith("2 apps searched for, 3 to go")


def test_snippets_classify_an_app_until_it_is_renamed(embedded, service):
    load(embedded, apps="id,name\na,Zorblax")
    service.answer = lambda _: page({"title": "Zorblax", "content": "A sudoku puzzle game"})
    run_job(embedded, "search")
    run_job(embedded, "classification")
    assert rows(embedded, IN_CATEGORY, "target") == [("Games > Puzzle",)]
    load(embedded, apps="id,name\na,Quuxly")
    run_job(embedded, "classification")
    assert rows(embedded, IN_CATEGORY, "target") == []


def test_training_goes_on_without_the_service_and_the_doctor_says_why(embedded, service):
    catalogue(embedded, 1)
    service.answer = lambda _: Response(status=403)
    train(embedded)
    [finding] = [finding for finding in examine(embedded) if finding.check == "search"]
    assert finding.status == "warning"
    assert "search.formats" in finding.detail


def test_a_stopped_service_is_reported_without_its_password(embedded):
    with serving(SearXNG()) as url:
        catalogue(with_settings(embedded, search_rate=60_000), 1)
    detail = run_job(with_settings(embedded, search_url=url.replace("//", "//u:hush@")), "search")
    assert "could not be reached" in detail
    assert "hush" not in detail + repr(embedded.settings)


@pytest.mark.parametrize("url", ["localhost:8888", "http://", "http://host/search?q="])
def test_an_address_that_is_not_a_service_is_refused(monkeypatch, url):
    monkeypatch.setenv("VOUCH_SEARCH_URL", url)
    with pytest.raises(InvalidInput, match="VOUCH_SEARCH_URL: give a SearXNG's address"):
        Settings.from_environment()
