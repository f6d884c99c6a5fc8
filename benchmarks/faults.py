"""Kills the worker, the importer, the server, Redis and Neo4j in turn, under a stream of events.

It runs the services of docker-compose.yml as plain processes, on generated data, and stops
at the first wrong answer or failure to recover. Needs docker-compose, Java, Maven and redis-server.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random

from tests.deployment.kills import SOUND, VICTIMS, Kills
from tests.deployment.stack import Stack
from tests.deployment.traffic import Traffic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="for the moments of the kills")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="vouch-faults-"))
    print(f"The services' data and logs are in {folder}", file=sys.stderr)
    stack, seconds = Stack(folder), defaultdict(list)
    try:
        stack.up()
        stack.settle()
        with Traffic(stack.client) as traffic:
            kills = Kills(stack, traffic, Random(options.seed))
            for number, victim in zip(range(1, options.kills + 1), itertools.cycle(VICTIMS)):
                began = time.monotonic()
                kills.kill(victim)
                seconds[victim].append(time.monotonic() - began)
                print(f"{number}: {victim}, {seconds[victim][-1]:.0f} s", file=sys.stderr)
        result = kills.audit()
    finally:
        stack.down()

    counts = {
        **dict(sorted(kills.seen.items())),
        "jobs that failed": len(kills.failed),
        "events acknowledged": len(traffic.acknowledged),
        "events stored before a lost answer, and sent again": traffic.repeats,
        "rows imported": len(kills.imported),
        **{f"reads answered with {s}": n for s, n in traffic.answers("read").items()},
        **{f"writes answered with {s}": n for s, n in traffic.answers("write").items()},
        **{f"median seconds a round, {v}": round(statistics.median(s)) for v, s in seconds.items()},
        **result,
    }
    for name, count in counts.items():
        print(f"{count:>9,}  {name}")
    sys.exit(result != SOUND)


if __name__ == "__main__":
    main()
