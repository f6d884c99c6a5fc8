import dataclasses
import re
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pytest
import vouch_client
from vouch_client import Client, Event, Problem, Stored

from server import schemas

NATTER = "org.example.natter"


def apps(page):
    return [item.app for item in page.items]


def test_documented_example_runs(url, key, monkeypatch, capsys, client):
    manual = (Path(__file__).parents[2] / "docs/python-client.md").read_text()
    monkeypatch.setenv("VOUCH_URL", url)
    monkeypatch.setenv("VOUCH_KEY", key)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    best = names["page"].items[0]
    assert best.name in capsys.readouterr().out
    installs = client.export("alice")["install_event"]
    assert [e["app"] for e in installs if e["recommendation"] == names["page"].id] == [best.app]


def test_cypher_takes_parameters(client):
    answer = client.cypher("MATCH (a:App {id: $id}) RETURN a.name AS name", {"id": NATTER})
    assert answer.records() == [{"name": "Natter"}]


@pytest.mark.parametrize(
    "name",
    ["Answer", "App", "Contribution", "Item", "Job", "Page", "Release", "Risk", "Stored", "Token"],
)
def test_results_have_the_servers_fields(name):
    ours = {field.name for field in dataclasses.fields(getattr(vouch_client, name))}
    theirs = set(getattr(schemas, name).model_fields)
    assert ours == (theirs - {"id"} if name == "App" else theirs)  # an app's `id` repeats `app`


def test_lists_for_nobody_in_particular_take_the_same_limits(client):
    first, second, *_ = client.like([NATTER], diversity=0.2).items
    assert first.reasons[0] == "Often used with Natter"
    assert [item.app for item in client.like(NATTER, allow={second.app}).items] == [second.app]
    assert client.recommendations("alice", allow=[]).items == ()
    rising = client.trending(location="campus")
    assert rising.source == "trending"
    assert rising.items[0].app not in {
        i.app for i in client.trending(deny=[rising.items[0].app]).items
    }


def test_a_persons_caution_is_set_and_an_apps_risk_is_itemised(client):
    client.set_preferences("wary", caution="strict", rule_out=[])
    assert {item.risk.level for item in client.recommendations("wary", n=200).items} == {"low"}
    app = client.app(NATTER)
    assert sum(part.points for part in app.contributions) == pytest.approx(app.risk.score, abs=0.1)


def test_recommendations_are_explained_and_frozen(client):
    page = client.recommendations("alice", n=7)
    assert (len(page.items), page.source) == (7, "personal")
    for item in page.items:
        assert item.reasons and item.risk.level in ("low", "medium", "unknown")
        assert sum(item.contributions.values()) == pytest.approx(item.score, abs=1e-3)
    assert len(set(page.items)) == 7
    with pytest.raises(dataclasses.FrozenInstanceError):
        page.items[0].risk.level = "low"
    assert client.recommendations("stranger").source == "popular"


@pytest.mark.parametrize(
    ("filters", "query"),
    [
        ({"category": "Puzzle"}, "category=Puzzle"),
        ({"order": "safest"}, "order=safest"),
        ({"offset": 3}, "offset=3"),
        ({"location": "railway-station"}, "location=railway-station"),
        ({"context": {"daypart": "night"}}, "context.daypart=night"),
        (
            {"time": datetime(2026, 11, 21, 7, tzinfo=timezone(timedelta(hours=9)))},
            "time=2026-11-21T07:00%2B09:00",
        ),
    ],
)
def test_each_filter_reaches_the_server(client, http, filters, query):
    def scores(page):
        return [(item.app, item.score) for item in page.items]

    expected = http.get(f"/v1/users/anika/recommendations?{query}").json()["items"]
    filtered = scores(client.recommendations("anika", **filters))
    assert filtered == [(item["app"], item["score"]) for item in expected]
    assert filtered != scores(client.recommendations("anika"))


def test_misspelt_or_mistyped_filter_is_refused(client):
    with pytest.raises(TypeError, match="A time is a datetime, not str"):
        client.recommendations("alice", time="tonight")
    with pytest.raises(TypeError, match="no filter 'catgory'"):
        client.recommendations("alice", catgory="Puzzle")


def test_pages_are_fetched_as_needed_and_cover_the_list_once(proxy, proxied):
    pages = proxied.pages("sara", n=25)
    first = next(pages)
    assert len(proxy.seen) == 1
    paged = [app for page in (first, *pages) for app in apps(page)]
    assert len(paged) > 50
    assert paged == apps(proxied.recommendations("sara", n=1000))


def test_later_pages_keep_their_filters(client):
    pages = list(client.pages("stranger", n=2, category="Medical"))
    assert len(pages) > 2
    assert {item.category for page in pages for item in page.items} == {"Medical"}


def test_similar_apps_come_in_pages(client):
    first = client.similar(NATTER, n=3)
    second = client.similar(NATTER, n=3, cursor=first.next)
    assert apps(first) + apps(second) == apps(client.similar(NATTER, n=6))
    assert apps(second) == apps(client.similar(NATTER, n=3, offset=3))


def test_verdict_blocks_an_app_until_it_is_withdrawn(client):
    best = client.recommendations("stranger").items[0].app
    assert client.set_verdict(best, "malicious").withheld == "malicious"
    assert best not in apps(client.recommendations("stranger"))
    assert client.set_verdict(best, None) == client.app(best)
    assert best in apps(client.recommendations("stranger"))


def test_events_keep_their_details(client):
    tokyo = datetime(2026, 12, 1, 9, tzinfo=timezone(timedelta(hours=9)))
    utc = tokyo.astimezone(ZoneInfo("UTC"))
    events = [
        Event(
            "usage", "detailed", app=NATTER, time=tokyo, seconds=1.5, context={"weather": "rain"}
        ),
        Event("call", "detailed", contact="alice", outcome="missed", time=utc),
        Event("visit", "detailed", location="hospital", count=3),
        Event("context", "detailed", key="Charging", value=False, time=tokyo, end=utc),
    ]
    assert client.send(iter(events)) == Stored(4, 0)
    data = client.export("detailed")
    [use], [call], [visit] = (data[f"{kind}_event"] for kind in ("usage", "call", "visit"))
    assert (use["id"], use["seconds"], use["context"]) == (events[0].id, 1.5, ["weather=rain"])
    assert (use["utc_offset"], call["utc_offset"]) == (540, None)
    assert use["time"] == call["time"] == "2026-12-01T00:00:00Z"
    assert (call["outcome"], visit["count"], visit["utc_offset"]) == ("missed", 3, None)
    [sensed] = data["context_event"]
    assert (sensed["sensor"], sensed["value"], sensed["end"]) == ("charging", "false", use["time"])


@pytest.mark.parametrize(
    "story",
    ["install uninstall", "uninstall install", "uninstall usage", "install uninstall " * 3],
)
def test_events_without_times_happen_in_their_order(client, story):
    user, kinds = story.strip(), story.split()
    client.send(Event(kind, user, app=NATTER) for kind in kinds)
    offered = NATTER in apps(client.recommendations(user, n=1000))
    assert offered == (kinds[-1] == "uninstall")


def test_one_bad_event_is_named_and_none_is_stored(client):
    with pytest.raises(Problem, match=r"422: events\[1\].*app"):
        client.send([Event("install", "unlucky", app=NATTER), Event("install", "unlucky")])
    with pytest.raises(Problem, match="no such user"):
        client.export("unlucky")


@pytest.mark.parametrize("id", ["", " ", None])
def test_event_cannot_be_without_an_id(id):
    with pytest.raises(ValueError, match="blank"):
        Event("install", "alice", app=NATTER, id=id)


def test_token_opens_only_its_users_routes(client, url):
    token = client.token("alice", seconds=60)
    assert timedelta(seconds=50) < token.expires - datetime.now(UTC) <= timedelta(seconds=60)
    assert token.token not in repr(token)
    with Client(url, token.token) as browser:
        assert browser.recommendations("alice").source == "personal"
        with pytest.raises(Problem, match="403: This token is for another user"):
            browser.recommendations("anika")


def test_fields_and_values_of_a_later_server_do_no_harm(proxy, proxied):
    def later(forward):
        page = forward().json() | {"experiment": "b"}
        page["items"][0] |= {"price": 3}
        page["items"][0]["risk"] |= {"level": "severe", "trackers": []}
        return httpx.Response(200, json=page)

    proxy.faults.append(later)
    assert proxied.recommendations("alice").items[0].risk.level == "severe"
