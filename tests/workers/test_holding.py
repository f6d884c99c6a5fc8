"""A model that is clearly worse than the one serving is not published."""

from random import Random

import pytest

from graph.erasure import erase
from tests.support import load, train
from workers.queue import ACTIVE, read_jobs, request_run
from workers.runner import work
from workers.schedule import tick
from workers.snapshots import roll_back

PEOPLE = [f"person{number}" for number in range(160)]


def installs(pairs):
    return "user,app\n" + "\n".join(f"{user},{app}" for user, app in pairs)


def ranking(site, forced=False):
    run = request_run(site.store, forced=forced)
    work(site)
    return site.store.read(read_jobs).filter(run=run, name="ranking").row(0, named=True)


@pytest.fixture
def site(embedded):
    random = Random(0)
    pairs = [
        (user, f"kind{number % 8}-{app}")
        for number, user in enumerate(PEOPLE)
        for app in random.sample(range(10), 5)
    ]
    load(embedded, installs=installs(pairs))
    train(embedded)
    return embedded


def test_junk_is_held_back_until_it_is_forced_or_somebody_is_erased(site):
    random, serving = Random(1), site.store.head()["snapshot"]
    junk = [(user, f"junk{app}") for user in PEOPLE for app in random.sample(range(40), 25)]
    load(site, installs=installs(junk))
    job = ranking(site)
    assert (job["state"], site.store.head()["snapshot"]) == ("failed", serving)
    assert job["detail"].startswith("Not published.")
    assert "vouch train --force" in job["detail"]

    site.settings = site.settings.model_copy(update={"train_gap_minutes": 1e-6})
    tick(site)
    assert site.store.read(read_jobs).filter(ACTIVE).is_empty(), "it is not tried again and again"

    assert ranking(site, forced=True)["state"] == "succeeded"
    assert site.store.head()["snapshot"] != serving
    roll_back(site, "test")
    erase(site, "person0", "test")
    assert ranking(site)["state"] == "succeeded"


def test_more_data_of_the_same_kind_is_published(site):
    more = [(f"late{n}", f"kind{n % 8}-{(n + step) % 10}") for n in range(80) for step in range(5)]
    load(site, installs=installs(more))
    assert ranking(site)["state"] == "succeeded"
