"""How long the console's pages and a posted batch of events take, over HTTP.

With --neo4j, run it under `.ci/services`.
"""

import argparse
import os
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import httpx

from tests.support import Vouch, empty_neo4j

TRIES = 20


def report(name: str, call: Callable[[], httpx.Response]) -> None:
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        call().raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--neo4j", action="store_true")
    arguments = parser.parse_args()
    settings = {"train_gap_minutes": 600}
    if arguments.neo4j:
        empty_neo4j(uri := os.environ["VOUCH_TEST_NEO4J_URI"])
        settings |= {"neo4j_uri": uri}
    with tempfile.TemporaryDirectory() as scratch, Vouch(Path(scratch, "h"), **settings) as vouch:
        vouch("import", arguments.folder)
        vouch("train")
        client = vouch.serve(key := vouch.key("admin"))
        csrf = re.findall(r'name="csrf" value="(.*?)"', client.get("/login").text)[0]
        client.post("/login", data={"key": key, "csrf": csrf})
        pick = random.Random(0).choice
        users = client.get("/v1/users?n=1000").json()["items"]
        apps = [app["id"] for app in client.get("/v1/apps?n=1000").json()["items"]]
        pages = {
            **dict.fromkeys(("/", "/people", "/apps", "/review", "/review?queue=uncertain"), dict),
            **dict.fromkeys(("/import", "/jobs", "/cypher", "/keys", "/audit-trail"), dict),
            "/people?search": lambda: {"search": pick(users)},
            "/apps?search": lambda: {"search": pick(apps)},
            "/person": lambda: {"id": pick(users)},
            "/person?why-not": lambda: {"id": pick(users), "app": pick(apps), "order": "safest"},
            "/app": lambda: {"id": pick(apps)},
        }
        for path, query in pages.items():
            report(path, lambda p=path, q=query: client.get(p + "?&"["?" in p] + urlencode(q())))

        def post(size: int) -> httpx.Response:
            events = [
                {"type": "usage", "user": pick(users), "app": pick(apps)} for _ in range(size)
            ]
            return client.post("/v1/events", json={"events": events})

        for size in (1, 1000):
            report(f"{size:,} events", lambda size=size: post(size))


if __name__ == "__main__":
    main()
