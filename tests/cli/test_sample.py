import os
import subprocess
import sys

import polars as pl
import pytest

import graph.files
from cli.sample import write_sample
from recommender.classification.maxent import classify
from recommender.risk.scoring import assess

EVENTS = ["installs", "usage", "calls", "visits", "feedback"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "sample"
    write_sample(folder)
    return folder


@pytest.fixture(scope="module")
def readings(folder):
    return list(graph.files.read([folder]))


@pytest.fixture(scope="module")
def tables(readings):
    return {reading.table.name: reading.frame for reading in readings}


@pytest.fixture(scope="module")
def apps(tables):
    return tables["apps"].rename({"category": "categories"})


def test_every_table_imports_cleanly(readings, tables):
    assert tables.keys() == {"apps", "users", "locations", "context", *EVENTS}
    assert [line for reading in readings for line in reading.describe()] == []


def test_another_process_writes_the_same_bytes(folder, tmp_path):
    code = "import pathlib, sys, cli.sample; cli.sample.write_sample(pathlib.Path(sys.argv[1]))"
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code, tmp_path], env=environment, check=True)
    for file in folder.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes(), file.name


def test_events_name_only_listed_things(tables):
    for column, table in {"user": "users", "app": "apps", "location": "locations"}.items():
        assert tables[table]["id"].is_unique().all()
        for events in (tables[name] for name in EVENTS if column in tables[name].columns):
            assert set(events[column].drop_nulls()) <= set(tables[table]["id"])


def test_people_use_only_what_they_installed_earlier(tables):
    uses = tables["usage"].join(tables["installs"], on=["user", "app"], how="left")
    assert (uses["time"] > uses["time_right"]).all(ignore_nulls=False)


@pytest.mark.parametrize(
    ("user", "known_by"), [("alice", EVENTS), ("noor", ["calls"]), ("harvey", ["visits"])]
)
def test_the_people_of_the_tour_are_known_as_promised(tables, user, known_by):
    assert [name for name in EVENTS if user in tables[name]["user"]] == known_by


def test_harvey_is_known_by_the_hospital_alone(tables):
    assert set(tables["visits"].filter(user="harvey")["location"]) == {"hospital"}
    assert tables["users"].filter(id="harvey")["phone"].item() not in tables["calls"]["contact"]


def test_noor_calls_enough_app_users_for_a_pooled_signal(tables):
    calls = tables["calls"].filter(user="noor")
    called = tables["users"].join(calls, left_on="phone", right_on="contact", how="semi")
    assert len(set(called["id"]) & set(tables["installs"]["user"])) >= 3


def test_medical_apps_are_the_most_used_at_the_hospital(tables, apps):
    uses = tables["usage"].filter(location="hospital").join(apps, left_on="app", right_on="id")
    assert uses["categories"].list.first().mode().to_list() == ["Medical"]


def test_the_malicious_app_is_among_the_most_installed(tables, apps):
    assert apps.filter(verdict="malicious")["id"].to_list() == ["org.example.gemcascade"]
    most_installed = tables["installs"]["app"].value_counts(sort=True)["app"].head(10)
    assert "org.example.gemcascade" in most_installed


def test_every_risk_level_occurs_and_only_the_greedy_apps_are_high(apps):
    found = assess(apps)
    assert set(found["level"]) == {"low", "medium", "high", "unknown"}
    assert found.filter(level="high")["app"].to_list() == [
        "org.example.bubblesafari",
        "org.example.superbrighttorch",
        "org.example.turbocleaner",
    ]


def test_apps_without_a_category_can_be_classified(tables, apps):
    usage = tables["usage"].select("user", "app", key=pl.lit("location"), value="location", count=1)
    found = dict(classify(apps, usage).select("app", "category").iter_rows())
    assert len(found) == 18
    assert found["org.example.kinchat"] == "Messaging"
    assert found["org.example.driprate"] == "Medical"
    assert found["org.example.snowline"] == "Weather"
