import unicodedata
from random import Random

import pytest
from vouch_client import Event, Problem, Stored

AWKWARD = [
    *("a/b", "/alice", "alice/", "/", "a//b", "a b", "alice?n=1", "alice#x", "100%", "%61lice"),
    *("%2F", "%2E%2E", "...", "a+b", "a\\b", "zoë", "rene\u0301", "李", "007", "é" * 256),
    *("export", "alice/export/", "tokens/alice"),
]
UNSAFE = [
    *("", ".", "..", "../jobs", "x/../alice", "alice/.", "alice/export", "alice/tokens"),
    *(" alice", "alice\u00a0", "alice\n", "a\0b", "\ud800", "x" * 257),
]


def visit(user):
    return Event("visit", user, location="hospital")


def test_awkward_ids_reach_their_own_user(client):
    events = [visit(user) for user in AWKWARD]
    client.send(events)
    for event in events:
        data = client.export(event.user)
        assert data["user"]["id"] == unicodedata.normalize("NFC", event.user)
        assert [stored["id"] for stored in data["visit_event"]] == [event.id]


def test_awkward_ids_reach_their_own_app(client):
    ids = [id for id in AWKWARD if unicodedata.is_normalized("NFC", id)]
    client.send(Event("install", "collector", app=id) for id in ids)
    assert [client.app(id).app for id in ids] == ids


def test_any_id_reaches_its_own_user_or_is_refused(client):
    random = Random(7)
    parts = [*"/./%?#&+;: \\é\u0301李", "..", "%2F", "alice", "export", "tokens", "recommendations"]
    events = {}
    for _ in range(80):
        user = "".join(random.choices(parts, k=random.randint(2, 5)))
        try:
            events[unicodedata.normalize("NFC", user)] = visit(user)
        except ValueError as error:
            assert repr(unicodedata.normalize("NFC", user)) in str(error)
    assert len(events) > 50
    client.send(events.values())
    for stored, event in events.items():
        assert client.export(event.user)["user"]["id"] == stored


@pytest.mark.parametrize("id", UNSAFE, ids=lambda id: ascii(id[:20]))
def test_unsafe_id_is_refused_before_any_request(proxy, proxied, id):
    names = ("recommendations", "token", "export", "erase", "app", "similar", "job")
    calls = [getattr(proxied, name) for name in names]
    for call in (*calls, visit, lambda id: proxied.set_verdict(id, None)):
        with pytest.raises(ValueError, match="The id"):
            call(id)
    assert proxy.seen == []


def test_no_id_may_end_like_any_route_of_the_server(client, http):
    paths = http.get("/openapi.json").json()["paths"]
    endings = {path.partition("{id}")[2] for path in paths} - {""}
    assert "/export" in endings
    for ending in endings:
        with pytest.raises(ValueError, match="name of a route"):
            client.app(f"x{ending}".format(rule="0123456789"))


@pytest.mark.parametrize("user", ["alice/?#", "/alice/", "jose\u0301"])
def test_erasure_takes_that_person_alone_and_for_good(client, user):
    stored = unicodedata.normalize("NFC", user)
    assert client.send([visit(user)]) == Stored(1, 0)
    client.erase(user)
    assert client.send([visit(user)]) == Stored(0, 1)
    with pytest.raises(Problem, match="no such user"):
        client.export(stored)
    assert client.export("alice")["used"]
