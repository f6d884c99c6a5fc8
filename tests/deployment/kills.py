"""Killing each part of the stack under traffic. Whatever is killed is started again, and no more.

Every kill fails unless the stack behaves, and recovers, as docs/deployment.md says.
"""

import os
import signal
import time
import uuid
from collections import Counter

import polars as pl

from graph.activities import VISITS
from graph.records import IMPORT
from tests.deployment.stack import patiently
from tests.deployment.traffic import NO_ANSWER, audit
from tests.support import eventually
from workers.tasks import celery_app, ping

VICTIMS = ("worker", "importer", "server", "redis", "neo4j")
SOUND = {"lost": 0, "counted twice": 0}


class Kills:
    def __init__(self, stack, traffic, random):
        self.stack, self.traffic, self.random = stack, traffic, random
        self.seen = Counter()
        self.imported = {}
        self.failed = set()

    def kill(self, victim):
        began = time.monotonic()
        getattr(self, f"_kill_{victim}")()
        self._settle()
        self.traffic.expect("write", 200)
        self.traffic.expect("read", 200)
        silent = {NO_ANSWER} if victim == "server" else set()
        refused = {503} if victim == "neo4j" else set()
        assert self.traffic.answers("read", began).keys() <= {200, *silent}, self._told(began)
        allowed = {200, *silent, *refused}
        assert self.traffic.answers("write", began).keys() <= allowed, self._told(began)
        self.seen[f"kills: {victim}"] += 1
        self.failed.update(self.stack.jobs(state="failed")["id"])

    def audit(self):
        """Once the traffic has stopped."""
        assert not self.traffic.torn
        streamed = audit(self.stack.site.store, self.traffic.acknowledged)
        imported = audit(self.stack.site.store, self.imported, VISITS)
        return {fault: streamed[fault] + imported[fault] for fault in SOUND}

    def _kill_worker(self):
        while True:
            job, worker = self.stack.catch(self.random.choice(["ranking", "affinity"]))
            self._dally()
            worker.signal(signal.SIGSTOP)  # so as to be sure that it dies in mid-job
            if self.stack.jobs(id=job["id"], state="running").height:
                break
            worker.signal(signal.SIGCONT)
        worker.kill()
        worker.start()
        self._await_success(job["run"])
        self._await_workers()

    def _kill_importer(self):
        store = self.stack.site.store
        staging = self.random.random() < 0.25 and self.seen["kills: importer"]
        moment = pl.col("turn").is_null() if staging else pl.col("applied") > 0
        earlier = store.scan(IMPORT)["id"].implode()

        def progress():
            return store.scan(IMPORT).filter(~pl.col("id").is_in(earlier))

        while True:
            path, events = self._write_file(store.batch_rows * 3 // 2)
            importer = self.stack.vouch.start("import", path, "--as", "visits")
            while importer.poll() is None and progress().filter(moment).is_empty():
                time.sleep(0.05)
            self.imported |= events
            if importer.returncode is None:
                break
            assert importer.returncode == 0, importer.log.read_text()
        os.killpg(importer.pid, signal.SIGKILL)
        importer.wait()
        store.write(lambda tx: None)  # a commit that was on its way has landed by now
        if progress().filter(pl.col("turn").is_null()).height:
            assert audit(store, events, VISITS)["lost"] == len(events), "part was applied"
            self.seen["imports that had changed nothing"] += 1
        else:
            with self.traffic.lull():
                patiently(lambda: progress().is_empty())
            assert audit(store, events, VISITS) == SOUND
            self.seen["imports that a worker finished"] += 1
        # Whoever saw it die would run it again.
        with self.traffic.lull():
            self.stack.vouch("import", path, "--as", "visits")

    def _kill_server(self):
        run = self.stack.request_run()
        self._dally()
        self.stack.server.kill()
        self.traffic.expect("write", NO_ANSWER)
        self.stack.server.start()
        self.stack.server.await_health()
        self._await_success(run)

    def _kill_redis(self):
        self.stack.catch("classification")
        self._dally()
        self.stack.redis.kill()
        self.traffic.expect("write", 200)
        self._settle()  # a worker that has begun needs no Redis to go on
        run = self.stack.request_run()
        self.stack.redis.start()
        self._await_success(run)  # only beat can have started it
        self._await_workers()

    def _kill_neo4j(self):
        job, _ = self.stack.catch("ranking")
        self._dally()
        self.stack.neo4j.kill()
        self.traffic.expect("write", 503)
        eventually(lambda: self.stack.api.get("/readyz").status_code == 503)
        self.traffic.expect("read", 200)
        self.stack.neo4j.start()
        self.stack.neo4j.await_health()
        self.stack.server.await_health()
        self._await_success(job["run"])

    def _settle(self):
        with self.traffic.lull():
            self.stack.settle()

    def _dally(self):
        time.sleep(self.random.uniform(0, 0.3))

    def _await_success(self, run):
        self._settle()
        jobs = self.stack.jobs(run=run)
        assert set(jobs["state"]) == {"succeeded"}, jobs.select("name", "detail").rows()
        self.seen["jobs that ran again"] += (jobs["attempts"] > 1).sum()

    def _await_workers(self):
        with self.traffic.lull(), celery_app(self.stack.site.settings) as app:
            patiently(lambda: len(ping(app)) == len(self.stack.workers))

    def _write_file(self, rows):
        name = uuid.uuid4().hex
        events = {f"{name}-{n}": (f"{name}-{n % 10}", f"place-{n % 3}") for n in range(rows)}
        lines = (f"{id},{user},{place},2026-11-16T08:00Z\n" for id, (user, place) in events.items())
        path = self.stack.folder / f"{name}.csv"
        path.write_text("id,user,location,time\n" + "".join(lines))
        return path, events

    def _told(self, since):
        return {kind: self.traffic.answers(kind, since) for kind in ("read", "write")}
