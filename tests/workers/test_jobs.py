import pytest

from graph.schema import APP, IN_CATEGORY, LIKES
from tests.support import Api, load, rows, train
from workers.jobs import ranking, risk
from workers.queue import read_jobs, request_run
from workers.runner import work

TINY = {
    "nothing": {},
    "one app": {"apps": "id\nmaps"},
    "one user": {"users": "id\nann"},
    "one use": {"usage": "user,app\nann,maps"},
    "one call": {"calls": "user,contact\nann,ann"},
    "one visit": {"visits": "user,location\nann,park"},
    "one dismissal": {"feedback": "user,app,type\nann,maps,dismiss"},
    "one blocked app": {"apps": "id,verdict\nspy,malicious"},
}
CATALOGUE = """
id,description,category,permissions
talk,chat with friends and send messages,Messaging,SEND_SMS|READ_SMS
text,send messages and chat in groups,Messaging,SEND_SMS|READ_SMS
rook,a board game of chess puzzles,Games,none
pawn,chess board game for two,Games,none
torch,chat and send messages by flashlight,,SEND_SMS|READ_SMS|CAMERA
"""


@pytest.mark.parametrize(
    ("site", "graph"),
    [*(("sqlite", graph) for graph in TINY), ("neo4j", "nothing"), ("neo4j", "one use")],
    indirect=["site"],
)
def test_every_job_succeeds_on_a_tiny_graph(site, graph):
    if tables := TINY[graph]:
        load(site, **tables)
    train(site)
    offers_maps = "maps" in str(tables)
    assert Api(site).apps("stranger", time="2026-03-04T08:00") == ["maps"] * offers_maps


def test_jobs_write_their_results_back_to_the_graph(site):
    load(site, apps=CATALOGUE, usage="user,app\nann,rook")
    train(site)
    guess = site.store.scan(IN_CATEGORY).filter("predicted")
    assert guess.select("source", "target").rows() == [("torch", "Messaging")]
    assert 0.5 < guess["confidence"].item() < 1
    assert rows(site, LIKES, "source", "target") == [("ann", "Games")]
    levels = dict(rows(site, APP, "id", "risk_level"))
    assert (levels["rook"], levels["talk"] != "high") == ("low", True)
    assert levels["torch"] == "high", "a guessed category excuses no permission"


def test_a_given_category_replaces_a_guess_and_what_followed_from_it(site):
    load(site, apps=CATALOGUE, usage="user,app\nann,torch")
    train(site)
    load(site, apps="id,category\ntorch,Tools")
    train(site)
    assert site.store.scan(IN_CATEGORY).filter(source="torch")["target"].to_list() == ["Tools"]
    assert rows(site, LIKES, "target") == [("Tools",)]


def test_permissions_that_change_while_they_are_scored_stay_withheld(site, monkeypatch):
    def assess(apps, assess=risk.assess):
        load(site, apps="id,permissions\nrook,SEND_SMS")
        return assess(apps)

    load(site, apps=CATALOGUE)
    monkeypatch.setattr(risk, "assess", assess)
    train(site)
    assert Api(site).get("/v1/apps/rook")["withheld"] == "unscored"


def test_a_failed_job_shows_why_and_leaves_the_last_snapshot_serving(trained, monkeypatch):
    before = Api(trained).apps("alice")
    monkeypatch.setattr(ranking, "fit", lambda *_: 1 / 0)
    run = request_run(trained.store)
    work(trained)
    failed = trained.store.read(read_jobs).filter(run=run, state="failed")
    assert failed.select("name", "detail").rows() == [
        ("ranking", "ZeroDivisionError: division by zero")
    ]
    assert Api(trained).apps("alice") == before


@pytest.mark.parametrize(("user", "source"), [("noor", "contacts"), ("harvey", "places")])
def test_a_call_list_or_a_hospital_alone_gives_a_personal_list(trained, user, source):
    api = Api(trained)
    assert api.page(user)["source"] == source
    assert api.apps(user) != api.apps("nobody")
