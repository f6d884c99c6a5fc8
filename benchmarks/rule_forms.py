"""What a prediction costs as a list, a tree and a network, as generated rules grow in number.

Leaves are those of a decision tree, which exclude one another. Scattered rules have four conditions
on any attributes, which is the worst case for a tree. Times are CPU microseconds a row: to find the
rules that fire, and in brackets for the whole prediction. A tree is timed on new rows as it grows
from nothing, and again once it has grown for them.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from recommender.rules.conditions import Among
from recommender.rules.forms.shapes import FORMS
from recommender.rules.forms.tree import RuleTree
from recommender.rules.rule import Rule
from recommender.rules.tables.ruleset import RuleSet
from recommender.rules.tables.table import encode

NAMES, VALUES, CLASSES = [f"a{n}" for n in range(20)], "pqrs", ("no", "yes")
random = np.random.default_rng(0)


def leaves(count: int) -> list[tuple[Among, ...]]:
    paths: list[tuple[Among, ...]] = [()]
    while len(paths) < count:
        path = paths.pop(0)
        name = str(random.choice(sorted(set(NAMES) - {c.attribute for c in path})))
        paths += [(*path, Among(name, (value,))) for value in VALUES]
    return paths[:count]


def scattered(count: int) -> list[tuple[Among, ...]]:
    chosen = (random.choice(NAMES, 4, replace=False).tolist() for _ in range(count))
    return [tuple(Among(n, (VALUES[random.integers(4)],)) for n in names) for names in chosen]


def rule_set(bodies: list[tuple[Among, ...]]) -> RuleSet:
    rules = tuple(Rule(body, "class", CLASSES[n % 2]) for n, body in enumerate(bodies))
    shares = tuple((1.0 - n % 2, float(n % 2)) for n in range(len(rules)))
    kinds = dict.fromkeys(NAMES, "category")
    return RuleSet("class", CLASSES, kinds, rules, shares, Rule((), "class", "no"), (1.0, 0.0))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    rows = parser.parse_args().rows
    table = encode(pl.DataFrame({name: random.choice([*VALUES], rows) for name in NAMES}))
    for generate in leaves, scattered:
        for count in 10, 100, 1000:
            model, cells = rule_set(generate(count)), []
            for shape, kind in FORMS.items():
                form = kind(model)
                first, tests = seconds(partial(form.strengths, table)), form.tests / rows
                firing, whole = (
                    min(seconds(partial(step, table)) for _ in range(3)) / rows * 1e6
                    for step in (form.strengths, form.predict)
                )
                cells.append(f"{shape} {tests:.1f} tests, {firing:.2f} ({whole:.2f}) µs")
                if isinstance(form, RuleTree):
                    cells[-1] += f", {first / rows * 1e6:.1f} µs growing {form.nodes:,} nodes"
            print(f"{count:>5,} {generate.__name__}:", "; ".join(cells))


if __name__ == "__main__":
    main()
