"""What tests share: importing small tables, and running the `vouch` command."""

import csv
import io
import os
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import httpx
import neo4j

from cli.lists import recommendations
from graph.files import read
from graph.imports import run_import
from graph.keys import create_key
from server.app import create_app
from server.lists import Paging, Situation
from server.live.follower import Follower
from tests.forked import run_forked
from workers.queue import JOBS, claim, read_jobs, request_run
from workers.runner import work


def write_tables(folder, **tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(textwrap.dedent(text).strip() + "\n")
    return folder


def load(site, replace=False, **tables):
    """Import tables that are given as CSV text."""
    with tempfile.TemporaryDirectory() as folder:
        readings = read([write_tables(Path(folder), **tables)])
    assert [line for reading in readings for line in reading.describe()] == []
    run_import(site, readings, replace=replace)


def rows(site, shape, *columns):
    return sorted(site.store.scan(shape, columns).rows(), key=repr)


def train(site, *names):
    """Run every job in this process, or just those named."""
    run = request_run(site.store, names or JOBS)
    work(site)
    jobs = site.store.read(read_jobs).filter(run=run)
    assert set(jobs["state"]) == {"succeeded"}, jobs.select("name", "detail").rows()


def hold_up(site, *names):
    """Have another worker sit on jobs of these names, so that later ones wait behind them."""
    for name in names:
        request_run(site.store, [name])
        claim(site, "elsewhere")


class Api:
    """The Flask app in this process. It reads the log before each call, and loads on `sync`."""

    def __init__(self, site):
        self.site = site
        self.key = create_key(site, "admin", "", "test")[1]
        self.live = Follower(site)
        self.live.load()
        self.app = create_app(self.live)

    def __call__(self, method, path, json=None, key=None, headers=(), **more):
        self.live.catch_up()
        headers = {"Authorization": f"Bearer {key or self.key}", **dict(headers)}
        body = {} if json is None else {"json": json}
        return self.app.test_client().open(path, method=method, headers=headers, **body, **more)

    def sync(self):
        self.live.catch_up()
        if self.live.stage.outdated:
            self.live.load()

    def get(self, path, **query):
        answer = self("GET", path, query_string=query)
        assert answer.status_code == 200, answer.text
        return answer.json

    def page(self, user, **query):
        return self.get(f"/v1/users/{user}/recommendations", **query)

    def apps(self, user, **query):
        return [item["app"] for item in self.page(user, **query)["items"]]

    def post(self, *events):
        answer = self("POST", "/v1/events", {"events": events})
        assert answer.status_code == 200, answer.text
        return answer.json

    def judge(self, app, verdict):
        assert self("PUT", f"/v1/apps/{app}/verdict", {"verdict": verdict}).status_code == 200


def every_list(site):
    return recommendations(site, None, Paging(), Situation()).rows()


def empty_neo4j(uri):
    with neo4j.GraphDatabase.driver(uri) as driver, driver.session() as session:
        session.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS").consume()
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


class Vouch:
    """Runs the installed command. Keyword arguments are settings, such as `redis_url`."""

    forks = True  # a command that is waited for skips loading the libraries

    def __init__(self, home, **settings):
        self.home = home
        self.settings = settings
        self._started = []

    def __call__(self, *arguments, status=0):
        command, environment = self._command(arguments), self._environment()
        if self.forks:
            done = run_forked(command, environment, 240)
        else:
            done = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=240
            )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def table(self, *arguments):
        return list(csv.DictReader(io.StringIO(self(*arguments, "--format", "csv").stdout)))

    def key(self, role):
        return self("keys", "create", "--role", role).stdout.strip()

    def start(self, *arguments):
        """A process group, whose output goes to the file `process.log`."""
        self.home.mkdir(parents=True, exist_ok=True)
        log = self.home.with_name(f"{self.home.name}-{arguments[0]}-{len(self._started)}.log")
        with log.open("w") as output:
            process = subprocess.Popen(
                self._command(arguments),
                env=self._environment(),
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        process.log = log
        self._started.append(process)
        return process

    def serve(self, key, *options, until="/readyz"):
        """A client of a new server. Its `process` is the server's."""
        port = free_port()
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {key}"},
            timeout=60,
            trust_env=False,
        )
        client.process = self.start("serve", "--port", port, *(options or ("--workers", 1)))
        eventually(lambda: client.get(until).is_success)
        return client

    def _command(self, arguments):
        return [Path(sys.executable).with_name("vouch"), *map(str, arguments)]

    def _environment(self):
        settings = {"home": self.home, **self.settings}
        return os.environ | {f"VOUCH_{k.upper()}": str(v) for k, v in settings.items()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
