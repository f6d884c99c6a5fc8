"""The same files on the embedded store, and on Neo4j with Redis and two workers.

Fails unless every list is the same on both, and again over HTTP. Run it under `.ci/services`.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

import polars as pl

from benchmarks.measuring import described, pipeline
from tests.support import Vouch, empty_neo4j


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    stack = {name: os.environ[f"VOUCH_TEST_{name.upper()}"] for name in ("neo4j_uri", "redis_url")}
    empty_neo4j(stack["neo4j_uri"])
    with tempfile.TemporaryDirectory() as scratch, Vouch(Path(scratch, "stack"), **stack) as vouch:
        for _ in range(2):
            vouch.start("worker")
        lists = []
        for name, settings in (("embedded", {}), ("stack", stack)):
            out, home = Path(scratch, f"{name}.csv"), Path(scratch, name)
            costs = pipeline(folder, ["recommend", "--all"], out, home=home, **settings)
            print(f"{name}: {described(costs)}", flush=True)
            lists.append(pl.read_csv(out, infer_schema=False))
        print(f"workers that took jobs: {len({job['worker'] for job in vouch.table('jobs')})}")

        client = vouch.serve(vouch.key("service"))
        expected = dict(lists[0].group_by("user").agg("app").rows())
        served = {
            user: [item["app"] for item in client.get(path).json()["items"]]
            for user in expected
            for path in [f"/v1/users/{quote(user, safe='')}/recommendations"]
        }
    same = {"on the stack": lists[1].equals(lists[0]), "over HTTP": served == expected}
    print(f"{len(expected):,} lists, the same {same}")
    sys.exit(not all(same.values()))


if __name__ == "__main__":
    main()
