"""The deployed stack, as real processes. Its tests share it, and each leaves it well."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
import redis

from graph.errors import InvalidInput
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.records import JOB
from graph.schema import USAGE_EVENT, USED
from graph.settings import Settings
from graph.verdicts import set_verdict
from tests.deployment.compose import SECRETS
from tests.deployment.kills import SOUND, VICTIMS, Kills
from tests.deployment.stack import HURRIED, Stack, patiently
from tests.deployment.traffic import APPS, Traffic, audit
from tests.support import Vouch, eventually, train
from workers import snapshots
from workers.doctor import examine

LIST = "/v1/users/alice/recommendations"
MUCH = HURRIED["VOUCH_TRAIN_AFTER_CHANGES"]


@pytest.fixture(scope="module")
def stack(programs, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("stack"))
    try:
        stack.up()
        stack.first_lists = stack.vouch.table("recommend", "--all")
        yield stack
    finally:
        stack.down()


def usage(user, count=1):
    return {"events": [{"type": "usage", "user": user, "app": APPS[0]}] * count}


def logged(containers, message):
    return [r for each in containers for r in each.records() if r["message"] == message]


def lock_is_awaited(stack):
    query = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"
    with stack.site.store.session() as session:
        return bool(session.run(query).value())


def test_celery_and_neo4j_give_the_same_lists_as_the_embedded_store(stack, embedded):
    run_import(embedded, read([stack.files]))
    train(embedded)
    assert len(stack.first_lists) > 3000
    assert stack.first_lists == Vouch(embedded.settings.home).table("recommend", "--all")


def test_neo4j_and_redis_admit_nobody_without_the_password(stack):
    settings = stack.site.settings
    stranger = Installation(Settings(home=settings.home, neo4j_uri=settings.neo4j_uri))
    with stranger, pytest.raises(InvalidInput, match="refused the login"):
        stranger.store.head()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(f"redis://{settings.redis_url.rpartition('@')[2]}").ping()


def test_a_worker_with_a_wrong_secret_or_password_does_not_start(stack):
    right = stack.vouch.settings
    anonymous = f"redis://{right['redis_url'].rpartition('@')[2]}"
    for wrong, cause in ({"secret": "x" * 32}, "VOUCH_SECRET"), ({"redis_url": anonymous}, "Redis"):
        with Vouch(stack.vouch.home, **right | wrong) as vouch:
            assert (worker := vouch.start("worker")).wait(60) == 1
        assert cause in worker.log.read_text()


def test_the_doctor_notices_a_store_that_the_workers_are_not_watching(stack, tmp_path):
    def schedule(site):
        return [finding.status for finding in examine(site) if finding.check == "schedule"]

    patiently(lambda: schedule(stack.site) == ["ok"])
    with Installation(Settings(home=tmp_path, redis_url=stack.site.settings.redis_url)) as other:
        assert schedule(other) == ["warning"]


def test_beat_has_jobs_run_when_it_is_time_and_sooner_when_much_has_changed(stack):
    def causes():
        return [record["cause"] for record in logged(stack.workers, "training queued")]

    stack.settle()
    last, long_ago = stack.jobs().row(-1, named=True), datetime.now(UTC) - timedelta(hours=6)
    stack.site.store.write(lambda tx: tx.put(JOB, id=last["id"], queued=long_ago))
    patiently(lambda: "it is time" in causes())
    stack.settle()
    assert "much has changed" not in causes()
    # Mostly visits, since every later run would read each use four times.
    visits = [{"type": "visit", "user": "tourist", "location": "gym"}] * (MUCH - 10)
    stack.api.post("/v1/events", json={"events": usage("busy", 10)["events"] + visits})
    patiently(lambda: "much has changed" in causes())
    stack.settle()
    assert stack.api.get("/v1/users/busy/recommendations").json()["source"] != "popular"
    assert set(stack.jobs()["state"]) == {"succeeded"}


def test_two_workers_share_the_jobs(stack):
    def shared():
        stack.settle()
        if all(logged([worker], "job succeeded") for worker in stack.workers):
            return True
        stack.request_run()
        return False

    patiently(shared)
    ended = [record["job_id"] for record in logged(stack.workers, "job succeeded")]
    assert len(ended) == len(set(ended))


def test_a_verdict_reaches_every_server_process_within_a_second(stack):
    stack.settle()
    with ExitStack() as connections:
        clients = {}

        def reach_another():
            client = connections.enter_context(stack.client())
            id = client.get("/nowhere").headers["X-Request-Id"]
            records = logged([stack.server], "request")
            clients.update({r["process"]: client for r in records if r["request_id"] == id})
            return len(clients) == 2

        eventually(reach_another)
        app = stack.api.get(LIST).json()["items"][0]["app"]
        for verdict in ("malicious", None):
            set_verdict(stack.site.store, app, verdict, "test")
            time.sleep(1)
            listed = [f'"{app}"' in client.get(LIST).text for client in clients.values()]
            assert listed == [verdict is None] * 2


def test_a_frozen_worker_loses_its_job_and_publishes_nothing_when_it_wakes(stack):
    def freeze(tx):
        # Not while it is writing: others would then wait a minute for Neo4j to end that write.
        worker.signal(signal.SIGSTOP)
        time.sleep(0.2)
        return tx.one(JOB, job["id"])["state"] == "running" and not lock_is_awaited(stack)

    while True:
        job, worker = stack.catch("ranking", alone=True)
        if stack.site.store.write(freeze):
            break
        worker.signal(signal.SIGCONT)
    try:
        stack.settle()
        before = stack.site.store.read(snapshots.history)
    finally:
        worker.signal(signal.SIGCONT)
    fenced = patiently(lambda: logged([worker], "job passed to another worker"))
    assert job["id"] in [record["job_id"] for record in fenced]
    assert stack.jobs(id=job["id"]).select("state", "attempts").row(0) == ("succeeded", 2)
    assert stack.site.store.read(snapshots.history).equals(before)


def test_a_worker_that_is_stopped_hands_its_job_back_at_once(stack):
    while True:
        job, worker = stack.catch("ranking", alone=True)
        worker.process.terminate()
        assert worker.process.wait(60) == 0
        state, attempts = stack.jobs(id=job["id"]).select("state", "attempts").row(0)
        worker.start()
        if (state, attempts) != ("succeeded", 1):
            break
    assert (state, attempts) != ("running", 1)
    stack.settle()
    assert stack.jobs(id=job["id"])["state"].item() == "succeeded"


def test_a_server_that_is_stopped_finishes_the_request_in_hand(stack):
    def hold_up(_):
        answer = pool.submit(stack.api.post, "/v1/events", json=usage("late"))
        eventually(lambda: lock_is_awaited(stack))
        for container in stopped:
            container.process.terminate()
        time.sleep(1)
        return answer

    stack.settle()
    stopped = (stack.server, stack.beat)
    with ThreadPoolExecutor() as pool:
        answer = stack.site.store.write(hold_up).result()
    assert [container.process.wait(60) for container in stopped] == [0, 0]
    for container in stopped:
        container.start()
    stack.server.await_health()
    assert answer.json() == {"stored": 1, "ignored": 0}


def test_a_server_that_is_cut_off_serves_lists_but_is_not_ready_and_recovers(stack):
    with Traffic(stack.client, writers=12) as traffic:  # more than the server has threads
        traffic.expect("write", 200)
        stack.neo4j.signal(signal.SIGSTOP)
        try:
            traffic.expect("write", 503)
            traffic.expect("read", 200)
            patiently(lambda: not stack.server.is_healthy())
        finally:
            stack.neo4j.signal(signal.SIGCONT)
        stack.server.await_health()
    assert traffic.answers("read").keys() == {200}
    assert audit(stack.site.store, traffic.acknowledged) == SOUND


def test_a_snapshot_that_is_damaged_while_it_is_served_is_replaced(stack):
    stack.settle()
    damaged = stack.site.store.head()["snapshot"]
    for path in (stack.site.settings.home / "snapshots" / damaged).glob("*.npy"):
        path.write_bytes(b"damaged")
    patiently(lambda: stack.site.store.head()["snapshot"] != damaged)
    stack.settle()
    assert len(stack.api.get(LIST).json()["items"]) == 10
    assert any(damaged in r["message"] for r in stack.server.records() if r["level"] == "ERROR")


def test_killing_each_part_in_turn_loses_nothing_and_counts_nothing_twice(stack):
    with Traffic(stack.client, lull_seconds=2) as traffic:
        kills = Kills(stack, traffic, Random(0))
        for victim in VICTIMS:
            kills.kill(victim)
    assert kills.audit() == SOUND
    assert kills.seen["jobs that ran again"] > 0
    for container in stack.services:
        container.await_health()


def test_the_audit_notices_an_event_that_is_lost_or_counted_twice(stack):
    store, pair = stack.site.store, ("audited", APPS[0])
    events = [usage("audited")["events"][0] | {"id": id} for id in "ab"]
    stack.api.post("/v1/events", json={"events": events})
    expected = dict.fromkeys("ab", pair)
    assert audit(store, expected) == SOUND
    store.write(lambda tx: tx.put(USED, source=pair[0], target=pair[1], count=3))
    assert audit(store, expected) == {"lost": 0, "counted twice": 1}
    store.write(lambda tx: tx.remove(USAGE_EVENT, "source", [pair[0]]))
    assert audit(store, expected)["lost"] == 2


def test_every_service_logs_json_with_ids_and_without_secrets(stack):
    stack.api.post("/v1/events", json=usage("logged"), headers={"X-Request-Id": "from-a-proxy"})
    requests = logged([stack.server], "request")
    assert [r["route"] for r in requests if r["request_id"] == "from-a-proxy"] == ["/v1/events"]
    assert {r["job_id"] for r in logged(stack.workers, "job started")} == set(stack.jobs()["id"])
    secrets = [stack.key, *(stack.server.environment[name] for name in SECRETS)]
    for container in stack.services:
        records = container.records()
        assert records
        assert all(record.keys() >= {"time", "level", "logger", "process"} for record in records)
        assert container is not stack.beat or max(len(str(r)) for r in records) < 1000
        assert not [secret for secret in secrets if secret in container.log.read_text()]
