"""The services of docker-compose.yml as plain processes, on loopback.

Commands, health checks and settings are the file's own. Only addresses and folders are changed.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from cli.sample import write_sample
from graph.installation import Installation
from graph.keys import create_key
from graph.records import JOB
from graph.settings import Settings
from server.routes.jobs import start_training
from tests.deployment.compose import ROOT, read_services
from tests.support import Vouch, eventually, free_port
from workers.queue import ACTIVE, read_jobs

PATIENCE = 180  # seconds, for a loaded machine
# What takes minutes by default takes seconds here.
HURRIED = {
    "VOUCH_JOB_LEASE_SECONDS": 6,
    "VOUCH_CUT_OFF_SECONDS": 3,
    "VOUCH_TRAIN_GAP_MINUTES": 0.01,
    "VOUCH_TRAIN_AFTER_CHANGES": 2000,
}


def patiently(check, pause=0.3):
    """For a check that costs too much to be made all the time."""
    return eventually(lambda: check() or time.sleep(pause), PATIENCE)


class Container:
    """A process group stands in for it."""

    def __init__(self, service, log):
        self.command = service["command"]
        self.check = service["healthcheck"]["test"][1:]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = os.environ | service["environment"] | {"PATH": path}
        self.log = log
        self.process = None

    def start(self):
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.log.parent,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def signal(self, number):
        os.killpg(self.process.pid, number)

    def kill(self):
        if self.process and self.process.returncode is None:
            with suppress(ProcessLookupError):
                self.signal(signal.SIGKILL)
            self.process.wait()

    def is_healthy(self):
        assert self.process.poll() is None, f"it has exited: {self.log.read_text()[-3000:]}"
        return not subprocess.run(self.check, env=self.environment, capture_output=True).returncode

    def await_health(self):
        patiently(self.is_healthy, pause=1.5)  # each check is a process

    def records(self):
        """Fails on a line that is not JSON. The last may be half written."""
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]


class Stack:
    def __init__(self, folder):
        self.folder, self.files = folder, folder / "files"
        port = free_port()
        services = _on_loopback(read_services(folder, WORKERS=2, **HURRIED), folder, port)
        self.neo4j, self.redis, self.server, self.beat = (
            Container(services[name], folder / f"{name}.log")
            for name in ("neo4j", "redis", "server", "beat")
        )
        self.workers = [
            Container(services["worker"], folder / f"worker-{number}.log")
            for number in range(services["worker"]["scale"])
        ]
        self.services = [self.server, self.beat, *self.workers]
        settings = {
            name.removeprefix("VOUCH_").lower(): value
            for name, value in services["server"]["environment"].items()
            if name.startswith("VOUCH_") and not name.startswith("VOUCH_HTTP_")
        }
        self.site = Installation(Settings(**settings))
        self.vouch = Vouch(Path(settings.pop("home")), **settings)
        self.url = f"http://127.0.0.1:{port}"

    def up(self):
        """Start everything, and train on part of the generated sample."""
        for group in ((self.neo4j, self.redis), (self.server, *self.workers)):
            for container in group:
                container.start()
            for container in group:
                container.await_health()
        self.key = create_key(self.site, "admin", "", "test")[1]
        self.api = self.client()
        # The start of each table is enough, and is trained on many times.
        write_sample(self.files)
        for path in self.files.iterdir():
            path.write_text("".join(path.read_text().splitlines(keepends=True)[:500]))
        self.vouch("import", self.files)
        self.vouch("train")
        self.beat.start()  # last, or it would have had the same data trained on as well
        self.beat.await_health()

    def down(self):
        self.vouch.__exit__()
        for container in (*self.services, self.redis, self.neo4j):
            container.kill()
        self.site.store.close()

    def client(self):
        headers = {"Authorization": f"Bearer {self.key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    def jobs(self, **having):
        return self.site.store.read(read_jobs).filter(True, **having)

    def request_run(self):
        answer = eventually(lambda: (sent := self.api.post("/v1/jobs")).is_success and sent)
        return answer.json()["items"][0]["run"]

    def catch(self, name, *, alone=False):
        """A new run's job of this name while it is running, and the worker that has it."""
        while True:
            self.settle()
            run = start_training(self.site, [name]) if alone else self.request_run()
            begun = self._await_start(run, name)
            if begun["state"] == "running":
                group = os.getpgid(int(begun["worker"].rpartition(":")[2]))
                return begun, next(w for w in self.workers if w.process.pid == group)

    def settle(self):
        """Wait until no job is left, and the server has the newest snapshot."""

        def settled():
            if self.jobs().filter(ACTIVE).is_empty():
                served = self.api.get("/readyz").json().get("snapshot")
                return served and served == self.site.store.head()["snapshot"]
            return False

        patiently(settled)

    def _await_start(self, run, name):
        def begun():
            job = self.site.store.read(lambda tx: tx.one(JOB, f"{run}-{name}"))
            return job["attempts"] and job

        return eventually(begun, PATIENCE)


def _on_loopback(services, folder, port):
    bolt, redis = free_port(), free_port()
    text = json.dumps(services)
    for theirs, ours in {
        "neo4j:7687": f"127.0.0.1:{bolt}",
        "localhost/7687": f"127.0.0.1/{bolt}",
        "redis:6379": f"127.0.0.1:{redis}",
    }.items():
        text = text.replace(theirs, ours)
    services = json.loads(text)
    services["neo4j"]["command"] = [ROOT / ".ci/neo4j/start", folder / "neo4j", str(bolt)]
    services["neo4j"]["environment"]["JDK_JAVA_OPTIONS"] = f"@{ROOT}/.ci/neo4j/brief.options"
    services["redis"]["command"] += ["--bind", "127.0.0.1", "--port", str(redis)]
    services["redis"]["healthcheck"]["test"][2:2] = ["-p", str(redis)]
    for name in ("server", "worker", "beat"):
        services[name]["environment"] |= {
            "VOUCH_HOME": str(folder / "home"),
            "VOUCH_HTTP_HOST": "127.0.0.1",
            "VOUCH_HTTP_PORT": str(port),
            "VOUCH_HTTP_WORKERS": "2",
        }
    return services
