"""What becomes of a job whose worker has gone, on each store."""

import pytest

from recommender.evidence import Evidence
from recommender.ranking.training import fit
from tests.support import load
from workers import snapshots
from workers.queue import MAX_ATTEMPTS, LeaseLost, claim, hand_back, read_jobs, reclaim, request_run
from workers.schedule import tick


def first_job(site):
    return site.store.read(read_jobs).row(0, named=True)


def test_a_job_that_keeps_killing_its_worker_shows_as_failed(site):
    request_run(site.store)
    for _ in range(MAX_ATTEMPTS):
        assert first_job(site)["state"] == "queued"
        claim(site, "doomed")
        reclaim(site, "doomed")
    assert first_job(site)["state"] == "failed"
    assert "memory" in first_job(site)["detail"]


def test_a_job_never_fails_because_its_workers_were_stopped(site):
    request_run(site.store)
    for _ in range(MAX_ATTEMPTS + 1):
        claim(site, "redeployed")
        hand_back(site, "redeployed")
    assert first_job(site)["state"] == "queued"


def test_a_replaced_worker_publishes_nothing_and_leaves_no_files(site):
    request_run(site.store)
    old = claim(site, "frozen")
    reclaim(site, "frozen")
    model = fit(Evidence.of(), lambda step: None)
    snapshots.publish(claim(site, "successor"), 0, model, {})
    served = site.store.head()["snapshot"]
    with pytest.raises(LeaseLost):
        snapshots.publish(old, 0, model, {})
    assert site.store.head()["snapshot"] == served
    assert [path.name for path in site.settings.folder("snapshots").iterdir()] == [served]


def test_workers_that_tick_together_queue_one_run(site, monkeypatch):
    def other_worker_is_quicker(work, write=site.store.write):
        monkeypatch.undo()
        tick(site)
        claim(site, "quicker")
        return write(work)

    load(site, usage="user,app\nann,maps")
    monkeypatch.setattr(site.store, "write", other_worker_is_quicker)
    tick(site)
    assert site.store.read(read_jobs)["run"].n_unique() == 1
