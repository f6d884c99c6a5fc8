"""The commands for lists and their quality, run in this process on the generated sample."""

import csv
import io

import pytest
from typer.testing import CliRunner

from cli.main import app
from graph.errors import VouchError
from tests.support import Api
from workers.queue import EVALUATING, request_run
from workers.runner import work

NATTER, BROLLY = "org.example.natter", "org.example.brolly"


@pytest.fixture
def run(trained):
    def run(*arguments):
        environment = {"VOUCH_HOME": str(trained.settings.home)}
        return CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False).stdout

    return run


def table(run, *arguments):
    return list(csv.DictReader(io.StringIO(run(*arguments, "--format", "csv"))))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.txt", f"{NATTER}\n\n {BROLLY} \n".encode()),
        ("ids.TXT", f"{NATTER}\r\n{BROLLY}\r\n".encode("utf-16")),
        ("ids.csv", f"Approved apps\nID;Note\n{NATTER};ok\n{BROLLY};\n".encode("utf-8-sig")),
    ],
)
def test_a_list_is_read_from_a_file_as_people_save_it(run, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    run("lists", "set", "ok", "--file", str(tmp_path / name))
    assert {row["app"] for row in table(run, "trending", "--allow-list", "ok")} == {NATTER, BROLLY}


def test_mistakes_get_advice_that_can_be_followed(run, tmp_path):
    (tmp_path / "ids.csv").write_text(f"{NATTER}\n{BROLLY}\n")
    with pytest.raises(VouchError, match=r"no id column.*or a \.txt file"):
        run("lists", "set", "ok", "--file", str(tmp_path / "ids.csv"))
    with pytest.raises(VouchError, match='no user "alcie"'):
        run("preferences", "alcie", "--caution", "strict")


def test_the_commands_give_the_servers_lists(run, trained):
    run("lists", "set", "one", f"{NATTER},{BROLLY}")
    run("preferences", "alice", "--rule-out", "camera")
    api = Api(trained)
    for arguments, path in {
        ("recommend", "alice", "--diversity", "0.5"): "users/alice/recommendations?diversity=0.5",
        ("recommend", "--like", NATTER, "--deny-list", "one"): (
            f"recommendations?like={NATTER}&deny_list=one"
        ),
        ("trending", "--location", "campus"): "trending?location=campus",
    }.items():
        served = [item["app"] for item in api("GET", f"/v1/{path}").json["items"]]
        assert [row["app"] for row in table(run, *arguments)] == served != []


def test_segments_are_in_the_graph_and_an_evaluation_is_shown_everywhere(run, trained):
    sizes = [int(row["size"]) for row in table(run, "segments")]
    assert (len(sizes), sum(sizes)) == (7, 306)  # the sample's ways of life, and its regulars
    request_run(trained.store, [EVALUATING])
    work(trained)
    api = Api(trained)
    ours = api.get("/v1/evaluation")["comparison"][0]
    first = table(run, "evaluate", "--last")[0]
    assert (first["method"], float(first["value"])) == ("Vouch", ours["ndcg"]["value"])
    assert f"{ours['ndcg']['value']:.3f} ±" in run("evaluate", "--last")
    browser = api.app.test_client()
    with browser.session_transaction() as session:
        session["key"] = api.key.split("_")[1]
    assert f"{ours['ndcg']['value']:.3f}" in browser.get("/quality").text
