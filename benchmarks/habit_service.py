"""Generated people's habits through each interface: training, predicting, and single questions."""

import argparse
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks.measuring import VOUCH, described, measured
from benchmarks.pages import report
from graph.installation import Installation
from graph.settings import Settings
from server.habits.rulebook import rulebook
from tests.recommender.habitual import CONTACTS, KINDS, facts_of, person, planted
from tests.support import Vouch
from workers.queue import read_jobs

CALLS, DISTINCT = 200, 50  # of each person; and the people, of whom the rest are copies


def write_calls(path: Path, people: int) -> pl.DataFrame:
    kinds = random.Random(0)
    some = [person(planted(kinds.sample([*KINDS], 2), n), CALLS, n) for n in range(DISTINCT)]
    cases = pl.concat(some[n % DISTINCT].with_columns(user=pl.lit(f"u{n}")) for n in range(people))
    context = pl.col("context").list.join(" ")
    cases.select(
        *("user", "contact", "location", "relationship"),
        *(context.str.extract(rf"{key}=(\S+)").alias(key) for key in ("wifi", "battery", "mood")),
        time="local",
        outcome="activity",
    ).write_csv(path)
    return some[0]


def commands(calls: Path, home: Path) -> None:
    for name in ("import", "train", "train again", "predict"):
        step = {"import": [name, calls], "predict": ["rules", name, calls, "--for", "calls"]}
        cost = measured(VOUCH, *step.get(name, ["train"]), home=home, embedding_model="off")
        print(f"  {name}: {described([cost])}")
        if name.startswith("train"):
            with Installation(Settings(home=home)) as site:
                job = site.store.read(read_jobs).filter(name="habits").row(-1, named=True)
            seconds = (job["finished"] - job["started"]).total_seconds()
            print(f"    of which habits: {seconds:.1f} s; {job['detail']}")


def in_process(home: Path, moments: pl.DataFrame) -> None:
    times = []
    with Installation(Settings(home=home)) as site:
        for book in (rulebook(site, f"u{n}") for n in range(DISTINCT)):
            for facts in facts_of(moments):
                facts = {**facts, "contact": random.choice([*book.numbers])}
                start = time.perf_counter()
                book.base.decide("outcome", facts)
                times.append(1000 * (time.perf_counter() - start))
    p99 = statistics.quantiles(times, n=100)[-1]
    print(f"  a decision in process: median {statistics.median(times):.3f} ms, p99 {p99:.3f} ms")


def over_http(home: Path) -> None:
    with Vouch(home, train_gap_minutes=600) as vouch:
        client = vouch.serve(key := vouch.key("admin"))
        csrf = re.findall(r'name="csrf" value="(.*?)"', client.get("/login").text)[0]
        client.post("/login", data={"key": key, "csrf": csrf})

        def rules(ending: str = "") -> str:
            return f"/v1/users/u{random.randrange(DISTINCT)}/rules{ending}"

        question, rule = {"contact": CONTACTS[0]}, {"rule": "IF mood is bad THEN outcome is missed"}
        report("  decision", lambda: client.post(rules("/decision"), json=question))
        report("  timetable", lambda: client.post(rules("/timetable"), json={}))
        report("  list", lambda: client.get(rules()))
        report("  add", lambda: client.post(rules(), json=rule))
        report("  confidence", lambda: client.put(rules("/confidence"), json={"confidence": 0.7}))
        report("  page", lambda: client.get(f"/habits?id=u{random.randrange(DISTINCT)}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[500, 5000])
    for people in parser.parse_args().people:
        with tempfile.TemporaryDirectory() as scratch:
            calls, home = Path(scratch, "calls.csv"), Path(scratch, "home")
            print(f"{people:,} people with {CALLS} calls each")
            moments = write_calls(calls, people)
            commands(calls, home)
            in_process(home, moments)
            over_http(home)


if __name__ == "__main__":
    main()
