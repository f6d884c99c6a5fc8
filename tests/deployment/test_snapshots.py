"""Snapshots at an S3 URL, on a local S3 server, and snapshots that cannot be written or read."""

import logging
import os
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import pytest
from moto.server import ThreadedMotoServer

from graph.erasure import erase
from graph.installation import Installation
from graph.keys import create_key
from graph.settings import Settings
from recommender.ranking.model import Model
from tests.support import Api, Vouch, eventually, every_list, load, train
from workers import snapshot_files, snapshots
from workers.queue import read_jobs, request_run
from workers.runner import work


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("AWS_ACCESS_KEY_ID", "test")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield fsspec.filesystem("s3", use_listings_cache=False)
    server.stop()


@pytest.fixture
def small(embedded):
    load(embedded, usage="user,app\nalice,maps\nbob,chess\nbob,news")
    train(embedded)
    return embedded


@pytest.fixture
def remote(request, s3):
    """The `small` installation or another, trained again with its snapshots in a bucket."""
    local = request.getfixturevalue(getattr(request, "param", "small"))
    s3.mkdir(bucket := uuid.uuid4().hex)
    settings = Settings(home=local.settings.home, snapshots=f"s3://{bucket}/vouch")
    with Installation(settings) as site:
        site.lists_before = every_list(local)
        train(site, "ranking")
        yield site


def stored(s3, site):
    return {Path(path).name for path in s3.ls(site.settings.snapshots)}


@pytest.mark.parametrize("remote", ["trained"], indirect=True)
def test_a_server_serves_from_s3_and_an_erasure_reaches_the_bucket_and_the_cache(s3, remote):
    home, first = remote.settings.home, remote.store.head()["snapshot"]
    assert stored(s3, remote) == {first}
    assert not (home / "snapshots" / first).exists()
    with Vouch(home, snapshots=remote.settings.snapshots) as vouch:
        api = vouch.serve(create_key(remote, "admin", "", "test")[1])
        assert api.get("/readyz").json()["snapshot"] == first
        served = api.get("/v1/users/alice/recommendations").json()["items"]
    assert [item["app"] for item in served] == Api(remote).apps("alice")
    assert every_list(remote) == remote.lists_before

    (home / "cache" / f"{first}.of-a-killed-download").mkdir()
    erase(remote, "alice", "test")
    train(remote, "upkeep", "ranking")
    assert stored(s3, remote) == {remote.store.head()["snapshot"]} != {first}
    assert not list(home.glob("cache/*"))


def test_damage_in_the_cache_is_mended_and_damage_in_the_bucket_is_reported(s3, remote):
    record = remote.store.read(snapshots.fallbacks)[0]
    with ThreadPoolExecutor(4) as pool:  # as a server's processes do
        [folder] = {s.folder for s in pool.map(snapshots.load, [remote] * 4, [record] * 4)}
    whole = (path := folder / "meta.json").read_bytes()
    path.write_bytes(b"damaged")
    snapshot_files.fetch(remote, record)
    assert path.read_bytes() == whole

    path.unlink()
    for damage in (lambda name: s3.pipe_file(name, b"damaged"), s3.rm_file):
        damage(f"{remote.settings.snapshots}/{record['id']}/meta.json")
        with pytest.raises(snapshot_files.Damaged):
            snapshot_files.fetch(remote, record)


def test_an_earlier_snapshot_stands_in_for_a_damaged_one(small):
    earlier, before = small.store.head()["snapshot"], Api(small).apps("alice")
    assert before
    train(small)
    (small.settings.home / "snapshots" / small.store.head()["snapshot"] / "meta.json").unlink()
    api = Api(small)
    assert (api.get("/readyz")["snapshot"], api.apps("alice")) == (earlier, before)


def test_a_snapshot_that_is_deleted_under_a_server_goes_on_serving_and_is_marked(trained):
    api = Api(trained)
    before = api.apps("alice")
    api.live.start()
    try:
        shutil.rmtree(api.live.stage.snapshot.folder)
        eventually(lambda: trained.store.read(snapshots.fallbacks)[0]["damaged"], 20)
        assert api.apps("alice") == before
    finally:
        api.live.stop()


def test_a_snapshot_that_this_release_cannot_read_is_marked_for_replacement(trained, monkeypatch):
    monkeypatch.setattr(Model, "load", lambda arrays, meta: arrays["of a later release"])
    assert Api(trained)("GET", "/readyz").status_code == 503
    assert trained.store.read(snapshots.fallbacks)[0]["damaged"]


def test_a_snapshot_that_finds_no_room_fails_its_job_and_leaves_the_last(
    embedded, monkeypatch, caplog
):
    def full(_):
        raise OSError(28, "No space left on device")

    train(embedded)
    served = embedded.store.head()["snapshot"]
    monkeypatch.setattr(os, "fsync", full)
    run = request_run(embedded.store)
    work(embedded)
    [(name, detail)] = (
        embedded.store.read(read_jobs)
        .filter(run=run, state="failed")
        .select("name", "detail")
        .rows()
    )
    assert (name, "No space left" in detail) == ("ranking", True)
    assert ("vouch.jobs", logging.ERROR, "job failed") in caplog.record_tuples
    assert [path.name for path in embedded.settings.folder("snapshots").iterdir()] == [served]
    assert Api(embedded).get("/readyz")["snapshot"] == served
