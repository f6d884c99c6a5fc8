"""Training finds the apps of the same purpose, and the snapshot keeps them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from graph.installation import Installation
from graph.settings import Settings
from recommender.text import nearest
from recommender.text.meanings import unit
from tests.support import Api, load, train
from tests.workers.stand_in import run_job, with_settings
from workers import encoder, purposes

GREED = "INTERNET|READ_SMS|SEND_SMS"
HEADER = "id,name,category,snippets,permissions"
TORCHES = f"""{HEADER}
greedy,Glare,Tools,A bright LED flashlight,{GREED}
plain,Beam,Tools,A simple LED flashlight,none
sums,Abacus,Tools,A simple calculator,none
chess,Rook,Games,Play the classic board game,none
"""
KINDS = {
    "music player": "Music",
    "weather forecast": "Weather",
    "chess game": "Games",
    "password manager": "Tools",
    "calculator": "Tools",
}
MANNERS = ("Simple", "Fast", "Modern", "Small", "Free", "Elegant", "Powerful", "Plain")


def safer(api, app):
    return [item["app"] for item in api.get(f"/v1/apps/{app}/safer")["items"]]


def test_meaning_finds_what_words_miss_and_texts_are_embedded_once(embedded, monkeypatch):
    monkeypatch.setattr(purposes, "LEAST_TO_EMBED", 10)
    rows = [
        f"{kind[:5]}{n},{manner}{at},{category},{manner} {kind},none"
        for at, (kind, category) in enumerate(KINDS.items())
        for n, manner in enumerate(MANNERS)
    ]
    rows += [
        f"songs,Warble,Music,Player for songs and albums,{GREED}",
        f"tides,Ebb,Weather,Tide tables for sailors,{GREED}",
        "remote,Clicker,Music,Remote control for your media centre,none",
    ]
    load(embedded, apps="\n".join([HEADER, *rows]))
    train(embedded)
    assert safer(Api(embedded), "songs") == []
    default = Settings.model_fields["embedding_model"].default
    assert "Warning" not in run_job(with_settings(embedded, embedding_model=default), "ranking")
    api = Api(embedded)
    assert {app[:5] for app in safer(api, "songs")} == {"music"}
    assert safer(api, "tides") == []

    load(embedded, apps="id,name\nnew,Sudoku")
    run_job(embedded, "classification")  # which prunes its own cache
    monkeypatch.setattr(encoder, "_CHARACTERS_PER_RUN", 0)
    assert run_job(embedded, "ranking") == "0 people, 44 apps"


def test_a_missing_model_is_reported_only_where_it_would_be_used(embedded, tmp_path, monkeypatch):
    with_settings(embedded, embedding_model=str(tmp_path / "missing"))
    load(embedded, apps="id,name,category,snippets\nclock,Tick,Tools,Tells the time")
    monkeypatch.setattr(purposes, "LEAST_TO_EMBED", 0)
    assert run_job(embedded, "ranking") == "0 people, 1 apps"
    load(embedded, apps=TORCHES)
    run_job(embedded, "risk")
    assert "found by their words alone" in run_job(embedded, "ranking")
    assert safer(Api(embedded), "greedy") == ["plain"]
    monkeypatch.undo()
    assert run_job(embedded, "ranking") == "0 people, 5 apps"


def test_an_app_without_permission_data_is_compared_once_it_is_installed(embedded):
    apps = TORCHES + "had,Glow,Tools,A tiny LED flashlight,\nidle,Ray,Tools,A big LED flashlight,"
    apps += "".join(f"\ntool{n},Tool{n},Tools,Measures thing{n},VIBRATE" for n in range(30))
    load(embedded, apps=apps, installs="user,app\nann,had")
    train(embedded)
    api = Api(embedded)
    assert [safer(api, app) for app in ("had", "idle", "greedy")] == [["plain"], [], ["plain"]]


def test_a_snapshot_of_format_1_asks_for_a_training_and_the_fleet_is_still_served(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "graph/formats/1/home.zip", tmp_path)
    with Installation(Settings(home=tmp_path)) as site:
        api = Api(site)
        app = api.apps("ann")[0]
        assert "vouch train" in api("GET", f"/v1/apps/{app}/safer").json["detail"]
        assert api("GET", "/v1/fleet/findings?only=all").json["items"]


@pytest.mark.parametrize(("block", "least"), [(400, 1), (100, 0.8)])
def test_the_nearest_are_exact_in_one_block_and_mostly_found_in_many(monkeypatch, block, least):
    monkeypatch.setattr(nearest, "_BLOCK", block)
    random = np.random.default_rng(0)
    centres = random.normal(size=(20, 32)).repeat(20, axis=0)
    vectors = unit(random.permutation(centres + random.normal(0, 0.3, (400, 32))).astype("f4"))
    vectors[0] = 0
    found = nearest.nearest(vectors, 5).toarray() > 0
    cosines = vectors @ vectors.T - 2 * np.eye(400)
    best = cosines.argsort(axis=1)[1:, -5:]
    assert found.sum(axis=1).tolist() == [0] + [5] * 399
    assert np.take_along_axis(found[1:], best, axis=1).mean() >= least
