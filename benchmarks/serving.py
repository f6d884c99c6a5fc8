"""Lists a second over HTTP, beside ALS under gunicorn: two processes each, random users.

Needs `wrk`, which shares the machine's cores with the server.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from benchmarks.peers import read
from tests.support import Vouch, eventually, free_port

SCRIPT = """
local paths = {}
for line in io.lines("%s") do paths[#paths + 1] = line end
request = function() return wrk.format(nil, paths[math.random(#paths)]) end
done = function(summary, latency)
  io.write(string.format("\\n[%%f, %%f, %%d]\\n", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, summary.errors.status + summary.errors.timeout))
end
"""


def load(url: str, key: str, script: Path, seconds: int) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    options = ["-t1", "-c16", f"-d{seconds}", "-s", script, "-H", f"Authorization: Bearer {key}"]
    rate, p99, errors = json.loads(subprocess.check_output(["wrk", *options, url]).splitlines()[-1])
    if errors:
        sys.exit(f"{errors} requests to {url} failed.")
    return rate, p99


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    paths = [f"/v1/users/{user}/recommendations" for user in read(arguments.folder)[0]]
    with tempfile.TemporaryDirectory() as scratch, Vouch(Path(scratch, "home")) as vouch:
        (listing := Path(scratch, "paths")).write_text("\n".join(paths))
        (script := Path(scratch, "users.lua")).write_text(SCRIPT % listing)
        vouch("import", arguments.folder)
        vouch("train")
        key, port = vouch.key("service"), free_port()
        factory = f"benchmarks.als_server:create_app({str(arguments.folder)!r})"
        peer = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", "-w2", "--preload", f"-b127.0.0.1:{port}", factory],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stderr=subprocess.DEVNULL,
        )
        try:
            urls = {
                "vouch": str(vouch.serve(key, "--workers", 2).base_url),
                "als": f"http://127.0.0.1:{port}",
            }
            eventually(lambda: httpx.get(urls["als"] + paths[0], trust_env=False, timeout=120))
            for url in urls.values():
                load(url, key, script, 3)
            rounds = [
                {name: load(url, key, script, 10) for name, url in urls.items()}
                for _ in range(arguments.rounds)
            ]
        finally:
            peer.terminate()
    for name in urls:
        rate, p99 = (statistics.median(each[name][at] for each in rounds) for at in range(2))
        print(f"{name}: {rate:,.0f} requests/s, p99 {p99:.1f} ms")
    print("ratio in each round:", *(f"{each['vouch'][0] / each['als'][0]:.2f}" for each in rounds))


if __name__ == "__main__":
    main()
