"""The command, run as a user runs it."""

import json
import re
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.support import eventually, free_port, load, train, write_tables

BAD = "user,app,count\nann,maps,1\nann,chess,many\n,news,1"


@pytest.fixture
def ready(vouch, sample_home):
    shutil.copytree(sample_home, vouch.home)
    return vouch


def test_from_files_to_the_same_lists_on_the_command_line_and_over_http(vouch, sample_files):
    vouch.forks = False
    assert vouch("import", sample_files).stdout == ""
    assert {job["state"] for job in vouch.table("train")} == {"succeeded"}
    rows = vouch.table("recommend", "--all", "-n", 3, "--context", "location=gym")
    users = [row["user"] for row in rows[::3]]
    assert users == sorted(set(users))
    assert len(rows) == 3 * 308
    assert {"user", "app", "score", "risk", "reason"} <= rows[0].keys()

    client = vouch.serve(vouch.key("service"))
    for user in users[::20]:
        page = client.get(f"/v1/users/{user}/recommendations?n=3&location=gym").json()
        listed = [(row["app"], row["reason"]) for row in rows if row["user"] == user]
        assert [(item["app"], item["reasons"][0]) for item in page["items"]] == listed
    assert "already in use" in vouch("serve", "--port", client.base_url.port, status=1).stderr


def test_a_bad_row_is_named_and_nothing_changes_unless_it_is_skipped(vouch, tmp_path):
    folder = write_tables(tmp_path / "in", apps="id\nmaps", usage=BAD)
    refusal = vouch("import", folder, status=1).stderr
    assert 'usage.csv, row 3: count "many"' in refusal
    assert "usage.csv, row 4: user is missing" in refusal
    assert vouch.table("risk") == []
    assert "Skipped usage.csv, row 3" in vouch("import", folder, "--skip-bad-rows").stderr
    assert [row["app"] for row in vouch.table("risk")] == ["maps"]


def test_as_and_map_fit_any_file_to_a_table(vouch, tmp_path):
    file = write_tables(tmp_path, dump="code;title\n=2+2;Sum\nwipe;\x1b[2J") / "dump.csv"
    assert "with --as TABLE;" in vouch("import", file, status=1).stderr
    vouch("import", file, "--as", "apps", "--map", "code=id", "--map", "title=name")
    assert "'=2+2" in [row["app"] for row in vouch.table("classify")]
    assert "\x1b" not in vouch("classify").stdout


def test_classify_and_risk_list_every_app(ready):
    labels = json.loads(ready("classify", "--format", "json").stdout)
    assert {(row["source"], row["confidence"] == 1) for row in labels} >= {
        ("given", True),
        ("predicted", False),
    }
    risks = ready.table("risk")
    assert len(risks) == len(labels) == 153
    scores = [float(row["score"]) for row in risks if row["score"]]
    assert scores == sorted(scores)
    assert risks[-1]["level"] == "malicious"
    assert "no app" in ready("risk", "missing", status=1).stderr


def test_a_verdict_and_an_erasure_take_effect(vouch, embedded):
    load(embedded, usage="user,app\nalice,maps\nbob,chess\nbob,news")
    train(embedded)
    embedded.store.close()
    vouch.home = embedded.settings.home
    first = vouch.table("recommend", "alice")[0]["app"]
    vouch("verdict", first, "malicious")
    assert first not in vouch("recommend", "alice", "-n", 500).stdout
    assert json.loads(vouch("users", "export", "alice").stdout)["user"]["id"] == "alice"
    vouch("users", "erase", "alice")
    files = [path for path in vouch.home.rglob("*") if path.is_file()]
    assert not any(b"alice" in path.read_bytes() for path in files)
    assert [row["action"] for row in vouch.table("audit-trail", "-n", 2)] == ["erasure", "verdict"]


def test_a_job_that_fails_is_told_of_once_and_in_words(vouch):
    [line] = vouch("evaluate", status=1).stderr.splitlines()
    assert line.startswith("Error: ")
    assert "could be tested" in line


def test_keys_are_made_listed_and_revoked(vouch):
    key = vouch("keys", "create", "--role", "researcher", "--name", "lab").stdout
    assert re.fullmatch(r"\S+\n", key)
    assert [(k["role"], k["name"]) for k in vouch.table("keys", "list")] == [("researcher", "lab")]
    vouch("keys", "revoke", key.strip())
    assert vouch.table("keys", "list") == []


def test_a_backup_restores_elsewhere_and_answers_cypher(ready, tmp_path):
    before = ready.table("recommend", "alice")
    ready("backup", tmp_path / "backup")
    ready.home = tmp_path / "elsewhere"
    ready("restore", tmp_path / "backup")
    assert ready.table("recommend", "alice") == before
    query = "MATCH (u:User {id: $id}) RETURN u.id AS id, [1, $n] AS list"
    assert ready.table("cypher", query, "--param", "id=alice", "--param", "n=2") == [
        {"id": "alice", "list": "1|2"}
    ]


def test_the_doctor_says_what_is_wrong_and_how_to_mend_it(ready):
    ready.key("service")
    assert {row["status"] for row in ready.table("doctor")} == {"ok"}
    next(ready.home.glob("snapshots/*/meta.json")).write_text("{}")
    assert re.search(r"error .* damaged.*`vouch train`", ready("doctor", status=1).stdout)
    ready.settings = {"secret": "x" * 32, "redis_url": f"redis://127.0.0.1:{free_port()}"}
    report = ready("doctor", status=1).stdout
    assert "VOUCH_SECRET" in report
    assert "Start Redis" in report
    ready.settings = {"timezone": "Mars", "secret": "a", "neo4j_uri": "b", "redis_url": "c"}
    faults = ready("doctor", status=1).stderr
    for advice in ("VOUCH_TIMEZONE", "24 characters", "such as bolt://", "such as redis://"):
        assert advice in faults


def test_the_demo_serves_the_request_and_the_link_that_it_prints(vouch):
    demo = vouch.start("demo", "--port", free_port())
    header, url = eventually(
        lambda: re.search(r"curl -H 'Authorization: (.*)' (\S+)", demo.log.read_text()), 120
    ).groups()
    page = eventually(lambda: httpx.get(url, headers={"Authorization": header}, trust_env=False))
    assert len(page.json()["items"]) == 10

    link = re.search(r"console: (\S+)", demo.log.read_text())[1]
    first, second = (httpx.get(link, follow_redirects=True, trust_env=False) for _ in range(2))
    assert "its people and apps are generated" in first.text
    assert "That link has been used" in second.text


def test_the_demo_is_never_mixed_with_real_data(ready):
    assert "holds other data" in ready("demo", "--port", free_port(), status=1).stderr


def test_help_loads_no_heavy_library():
    heavy = "{'numpy', 'polars', 'flask', 'celery', 'pydantic', 'neo4j'} & sys.modules.keys()"
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, cli.main; print({heavy})"]
    )
    assert loaded.strip() == b"set()"
