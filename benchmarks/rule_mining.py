"""Class association rules from a CSV table, whose class is its last column: Vouch beside pyfim.

Every value is a category, `?` too. Vouch is timed from the rows of text to its ranked rules. pyfim
is given its transactions ready made, and is timed with each of its algorithms and without the
removal of redundant rules; its best time counts. Times are the least CPU time of the repeats.
"""

import argparse
import csv
import random
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path

import fim
import polars as pl

from recommender.rules.associations import associations
from recommender.rules.tables.table import encode

ALGORITHMS = {
    "arules": fim.arules,
    **{f"fpgrowth {a}": partial(fim.fpgrowth, target="r", algo=a) for a in "scdt"},
    **{f"eclat {a}": partial(fim.eclat, target="r", algo=a) for a in "ao"},
    "apriori": partial(fim.apriori, target="r"),
}


def timed[T](work: Callable[[], T], repeats: int) -> tuple[float, T]:
    times = []
    for _ in range(repeats):
        result = None  # freed off the clock
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def enlarged(rows: list[list[str]], times: int) -> list[list[str]]:
    """In each copy of a row one cell comes from another row, or pyfim would merge the copies."""
    draw, copies = random.Random(0), [list(row) for row in rows * (times - 1)]
    for row in copies:
        column = draw.randrange(len(row) - 1)
        row[column] = draw.choice(rows)[column]
    return rows + copies


def non_redundant(rules: list, items: list[tuple[str, str]]) -> set:
    found = {(head, frozenset(body)) for head, body, *_ in rules}
    return {
        (items[head][1], frozenset(items[item] for item in body), hits, cases)
        for head, body, hits, cases in rules
        if not any(
            (head, frozenset(subset)) in found
            for length in range(1, len(body))
            for subset in combinations(body, length)
        )
    }


def compare(names: list[str], rows: list[list[str]], given: argparse.Namespace) -> None:
    least = given.rows * given.times

    def vouch() -> list:
        return associations(
            encode(pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")),
            names[-1],
            support=least / len(rows),
            confidence=given.confidence,
            longest=given.longest,
            support_of=given.support_of,
        )[0]

    vouch()  # loads the compiled kernel
    ours, rules = timed(vouch, given.repeats)
    numbers: dict[tuple[str, str], int] = {}
    transactions = [
        [numbers.setdefault(item, len(numbers)) for item in zip(names, row, strict=True)]
        for row in rows
    ]
    settings = {
        "supp": -least,
        "conf": 100 * given.confidence,
        "zmin": 2,
        "zmax": given.longest + 1,
        "appear": {None: "a"} | {row[-1]: "c" for row in transactions},
        "mode": "o" if given.support_of == "hits" else "",
        "report": "ab",
    }
    theirs = {}
    for name in given.algorithms:
        mining = partial(ALGORITHMS[name], transactions, **settings)
        theirs[name], found = timed(mining, given.repeats)
    expected = non_redundant(found, list(numbers))
    mined = {
        (r.value, frozenset((c.attribute, *c.values) for c in r.conditions), r.hits, r.cases)
        for r in rules
    }
    best = min(theirs, key=theirs.get)
    print("pyfim:", ", ".join(f"{name} {seconds:.3f} s" for name, seconds in theirs.items()))
    print(
        f"pyfim {best}: {theirs[best]:.3f} s, {len(found):,} rules, {len(expected):,} not redundant"
    )
    print(f"Vouch: {ours:.3f} s, {len(mined):,} rules, {theirs[best] / ours:.1f} times as fast")
    if mined != expected:
        raise SystemExit(
            f"The rules differ: {len(mined - expected)} extra, {len(expected - mined)} missing."
        )
    print("The rules are the same, with the same counts.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--rows", type=int, default=100, help="the support, in rows")
    parser.add_argument("--support-of", choices=("cases", "hits"), default="cases")
    parser.add_argument("--confidence", type=float, default=0.8)
    parser.add_argument("--longest", type=int, default=5)
    parser.add_argument("--times", type=int, default=1, help="multiplies the rows and the support")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=list(ALGORITHMS))
    given = parser.parse_args()
    with given.table.open(newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    compare(names, enlarged(rows, given.times), given)


if __name__ == "__main__":
    main()
