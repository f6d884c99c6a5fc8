"""`vouch serve` on the embedded store, where it runs the jobs itself."""

import json
import os
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from graph.installation import Installation
from graph.keys import create_key
from graph.records import JOB
from graph.settings import Settings
from tests.deployment.kills import SOUND
from tests.deployment.stack import patiently
from tests.deployment.traffic import APPS, Traffic, audit
from tests.support import Vouch, eventually
from workers.queue import ACTIVE, read_jobs

LIST = "/v1/users/alice/recommendations"


def test_the_server_mends_a_snapshot_trains_when_due_and_reruns_a_killed_job(trained):
    def causes():
        lines = api.process.log.read_text().split("\n")[:-1]
        return [cause for line in lines if (cause := json.loads(line).get("cause"))]

    def running():
        return store.read(read_jobs).filter(state="running").to_dicts()

    store, home = trained.store, trained.settings.home
    next(home.glob("snapshots/*/*.npy")).write_bytes(b"damaged")
    with Vouch(home, train_gap_minutes=0.001, train_after_changes=2) as vouch:
        api = vouch.serve(create_key(trained, "admin", "", "test")[1], until="/healthz")
        job = eventually(running)[0]
        assert api.get("/readyz").status_code == 503
        os.kill(int(job["worker"].rpartition(":")[2]), signal.SIGKILL)
        patiently(lambda: api.get(LIST).is_success)
        patiently(lambda: store.read(read_jobs).filter(ACTIVE).is_empty())
        jobs = store.read(read_jobs).filter(run=job["run"])
        assert (set(jobs["state"]), jobs["attempts"].max()) == ({"succeeded"}, 2)

        long_ago = datetime.now(UTC) - timedelta(hours=6)
        store.write(lambda tx: tx.put(JOB, id=jobs["id"][-1], queued=long_ago))
        patiently(lambda: len(causes()) == 2)
        event = {"type": "usage", "user": "new", "app": APPS[0]}
        api.post("/v1/events", json={"events": [event, event]})
        patiently(lambda: len(causes()) == 3)
        assert causes() == ["the snapshot is damaged", "it is time", "much has changed"]

        eventually(running)
        api.process.terminate()
        assert api.process.wait(60) == 0
        assert not running()


@pytest.fixture
def disk(tmp_path):
    """A folder, and a way to have no room left in it for a process group."""
    (folder := tmp_path / "disk").mkdir()

    @contextmanager
    def filled(_):
        with suppress(OSError), (folder / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
        yield
        (folder / "filler").unlink()

    @contextmanager
    def limited(group):
        def limit(size):
            members = subprocess.run(["pgrep", "-g", str(group)], capture_output=True).stdout
            for pid in map(int, members.split()):
                with suppress(ProcessLookupError):
                    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit(2**16)  # room for a metrics file, and none for the store
        yield
        limit(resource.RLIM_INFINITY)

    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]
    if not subprocess.run(mount, capture_output=True).returncode:
        yield folder, filled
        subprocess.run(["umount", "--lazy", folder], check=True)
    elif hasattr(resource, "prlimit"):
        yield folder, limited
    else:
        pytest.skip("that of a full disk, which needs Linux.")


def test_on_a_full_disk_writes_get_503_and_lists_go_on_until_there_is_room(
    disk, sample_home, monkeypatch
):
    folder, full = disk
    home = shutil.copytree(sample_home, folder / "home")
    (outside := folder.with_name("home")).symlink_to(home)  # so that the log has room
    monkeypatch.setenv("TMPDIR", str(folder))
    with Installation(Settings(home=home)) as site, Vouch(outside) as vouch:
        api = vouch.serve(create_key(site, "admin", "", "test")[1])

        def connect():
            return httpx.Client(
                base_url=api.base_url, headers=api.headers, timeout=60, trust_env=False
            )

        with Traffic(connect) as traffic:
            traffic.expect("write", 200)
            with full(api.process.pid):
                traffic.expect("write", 503)
                traffic.expect("read", 200)
                for path in ("/readyz", "/metrics", "/v1/jobs", f"/v1/apps/{APPS[0]}/similar"):
                    assert api.get(path).is_success
            traffic.expect("write", 200)
        assert traffic.answers("read").keys() == {200}
        assert traffic.answers("write").keys() == {200, 503}
        assert audit(site.store, traffic.acknowledged) == SOUND
