import random

import pytest

from graph.schema import (
    APP,
    CALL_EVENT,
    CALLED,
    CONTACT,
    EDGES,
    HAS_RULE,
    IN_SEGMENT,
    LOCATION,
    SEGMENT,
    USER,
)
from graph.stores.base import SHAPES
from tests.support import Api, load, rows, train
from workers.queue import read_jobs
from workers.schedule import tick

WHEN = "2026-03-01T10:00Z"
PEOPLE = {
    "users": "id,phone,nickname\nzelda,+447700900123,zeldas-nickname\nbob,,\ncat,,",
    "apps": "id,category\nmaps,Travel\nchess,Games\nnews,News",
    "usage": f"user,app,time\nzelda,maps,{WHEN}\nzelda,zeldas-diary,\nbob,maps,\nbob,chess,",
    "installs": f"user,app,time\nzelda,maps,{WHEN}",
    "visits": f"user,location,time\nzelda,zeldas-house,{WHEN}\nzelda,park,\nbob,park,",
    "context": f"user,time,key,value\nzelda,{WHEN},zeldas-pump,zeldas-wifi",
    "calls": f"""
        user,contact,time
        zelda,bob,{WHEN}
        zelda,her doctor,
        bob,+44 7700 900123,{WHEN}
        cat,zelda,
        cat,bob,
    """,
    "feedback": f"user,app,type,time\nzelda,news,dismiss,{WHEN}\nzelda,chess,uninstall,{WHEN}",
}


@pytest.fixture
def api(site):
    load(site, **PEOPLE)
    train(site)
    api = Api(site)
    api.post(*({"type": "usage", "user": user, "app": "maps"} for user in ("zelda", "bob")))
    return api


def everything_stored(site):
    tables = str([site.store.scan(shape).rows() for shape in SHAPES]).encode()
    files = (path.read_bytes() for path in site.settings.home.rglob("*") if path.is_file())
    return b"".join([tables, *files])


def test_a_persons_export_holds_everything_about_them_and_names_nobody_else(api):
    def segment(tx):  # too few people for training to form one
        tx.put(SEGMENT, id="1")
        tx.put(IN_SEGMENT, source="zelda", target="1")

    api.site.store.write(segment)
    rule = api("POST", "/v1/users/zelda/rules", {"rule": "IF mood is low THEN outcome is missed"})
    data = api.get("/v1/users/zelda/export")
    assert [(each["id"], each["text"]) for each in data["rules"]] == [
        (rule.json["id"], rule.json["rule"])
    ]
    for edge in (edge for edge in EDGES if edge.source is USER and edge is not HAS_RULE):
        stored = api.site.store.scan(edge).filter(source="zelda").height
        assert len(data[edge.name.lower()]) == stored > 0, edge
    assert data["user"]["attributes"] == ["nickname=zeldas-nickname"]
    assert [row["app"] for row in data["used_undated"]] == ["zeldas-diary"]
    assert data["called_by"] == 2
    assert "bob" not in str(data)


def test_erasure_leaves_no_trace_once_the_scheduler_has_run(api):
    site = api.site
    api(
        "POST", "/v1/users/zelda/rules", {"rule": "IF wifi is zeldas-router THEN outcome is missed"}
    )
    assert api("POST", "/v1/cypher", {"query": "MATCH (u:User) RETURN u.id"}).status_code == 200
    assert b"zelda" in everything_stored(site)
    assert api("DELETE", "/v1/users/zelda").status_code == 204
    assert api("GET", "/v1/users/zelda/export").status_code == 404
    assert api.page("zelda")["items"] == api.page("nobody")["items"]
    assert rows(site, CALLED, "source") == [("cat",)]
    assert (rows(site, CALL_EVENT), len(rows(site, CONTACT))) == ([], 1)

    tick(site)
    assert "queued" in site.store.read(read_jobs)["state"]
    train(site)
    assert b"zelda" not in everything_stored(site)
    assert rows(site, LOCATION, "id") == [("park",)]
    assert len(rows(site, APP)) == 3
    assert api("POST", "/v1/snapshots/rollback").status_code == 422


def test_erasure_keeps_other_peoples_changes_in_the_log(api):
    api.post(*({"type": "dismiss", "user": user, "app": "news"} for user in ("zelda", "cat")))
    api("DELETE", "/v1/users/zelda")
    assert sorted(Api(api.site).apps("cat")) == ["chess", "maps"]


def test_neither_an_old_file_nor_an_event_brings_an_erased_person_back(api):
    api("DELETE", "/v1/users/zelda")
    load(api.site, **PEOPLE)
    events = [
        {"type": "install", "user": "zelda", "app": "maps"},
        {"type": "call", "user": "bob", "contact": "00447700900123"},
    ]
    assert api.post(*events) == {"stored": 0, "ignored": 2}
    assert rows(api.site, USER, "id") == [("bob",), ("cat",)]
    assert rows(api.site, CALLED, "source") == [("cat",)]


def test_a_job_that_read_a_person_before_their_erasure_does_not_bring_them_back(api, monkeypatch):
    from workers.jobs import ranking

    def erasing(learn):
        def learner(*arguments):
            api("DELETE", "/v1/users/zelda")
            return learn(*arguments)

        return learner

    monkeypatch.setattr(ranking, "fit", erasing(ranking.fit))
    train(api.site)
    fresh = Api(api.site)
    assert "zelda" in fresh.live.stage.snapshot.model.users
    assert fresh.page("zelda")["items"] == fresh.page("nobody")["items"]

    monkeypatch.undo()
    tick(api.site)
    assert "queued" in api.site.store.read(read_jobs)["state"]


def test_a_shared_phone_number_stays_with_its_other_user(site):
    load(
        site,
        users="id,phone\nann,+447700900123\nbob,+447700900123",
        calls="user,contact\ncat,+447700900123",
    )
    Api(site)("DELETE", "/v1/users/ann")
    assert rows(site, CALLED, "source") == [("cat",)]


def test_a_user_with_a_single_contact_cannot_read_that_contacts_apps(embedded):
    pick = random.Random(1)
    crowd = [f"p{n},app{app}" for n in range(60) for app in pick.sample(range(20), 5)]
    load(
        embedded,
        usage="\n".join(["user,app", *crowd, "friend,app17", "friend,app18", "friend,secret"]),
        calls="user,contact,count\nnosy,friend,500",
        users="id\nloner",
    )
    train(embedded)
    api = Api(embedded)
    assert api.page("nosy", n=30)["items"] == api.page("loner", n=30)["items"]
    assert api.get("/v1/users/nosy/export")["likes"] == []


@pytest.mark.parametrize(("posted", "in_url"), [("noe\u0301", "noe%CC%81"), ("pad ", "pad%20")])
def test_a_person_is_found_under_the_spelling_that_they_were_posted_with(embedded, posted, in_url):
    api = Api(embedded)
    api.post({"type": "install", "user": posted, "app": "maps"})
    assert api.get(f"/v1/users/{in_url}/export")["installed"]
    api("DELETE", f"/v1/users/{in_url}")
    assert rows(embedded, USER) == []


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_erasing_a_mistyped_id_says_so_and_erasing_twice_is_fine(api):
    paths = ("zelda/", "Zelda", "zelda", "zelda")
    assert [api("DELETE", f"/v1/users/{id}").status_code for id in paths] == [404, 404, 204, 204]
    assert api.post({"type": "visit", "user": "Zelda", "location": "park"})["stored"] == 1


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_a_token_cannot_learn_that_somebody_has_an_app_from_outside_the_catalogue(api):
    token = api("POST", "/v1/users/bob/tokens").json["token"]
    for route in ("", "/similar", "/permissions"):
        seen, unseen = (
            api("GET", f"/v1/apps/{a}{route}", key=token) for a in ("zeldas-diary", "x")
        )
        assert (seen.status_code, seen.json) == (404, unseen.json)
