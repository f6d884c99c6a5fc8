"""The time to score a generated catalogue with descriptions, without verdicts and with them."""

import argparse
import time

import numpy as np
import polars as pl

from recommender.risk.catalogue import permissions
from recommender.risk.scoring import assess


def generated(size: int) -> pl.DataFrame:
    """Words and permissions follow Zipf's law: 80 words and about 8 permissions to an app."""
    random = np.random.default_rng(0)

    def lists(values: list[str], length: int) -> pl.Series:
        odds = 1 / np.arange(1, len(values) + 1) ** 1.1
        drawn = random.choice(len(values), size * length, p=odds / odds.sum())
        return pl.Series(values).gather(drawn).reshape((size, length)).arr.to_list()

    words = ["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (50_000, 6))]
    mildest_first = sorted(permissions(), key=lambda name: permissions()[name].severity > 6)
    return pl.DataFrame(
        {
            "id": [f"org.example.app{n}" for n in range(size)],
            "name": lists(words, 2).list.join(" "),
            "description": lists(words, 80).list.join(" "),
            "categories": lists(words[:50], 1),
            "permissions": lists(["INTERNET", *mildest_first], 10).list.unique(),
            "target_sdk": random.integers(21, 37, size),
            "verdict": random.choice(["malicious", "benign", ""], size, p=[0.005, 0.045, 0.95]),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apps", type=int, default=100_000)
    apps = generated(parser.parse_args().apps)
    for label, given in (("no verdicts", apps.drop("verdict")), ("5% with verdicts", apps)):
        start, cpu = time.perf_counter(), time.process_time()
        assess(given)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(f"{len(apps):,} apps, {label}: {seconds:.1f} s, {cpu:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
