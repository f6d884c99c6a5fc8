"""Recovery of planted habits; or, given a folder with calls.csv, validation beside two peers."""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.tree import DecisionTreeClassifier

from recommender.rules.conditions import Facts
from recommender.rules.habits.learning import Habits, learn_habits
from recommender.rules.rule import OUTCOME, Rule
from recommender.rules.week import DAY, During
from tests.recommender.habitual import (
    KINDS,
    SCHEMA,
    Planted,
    decided,
    facts_of,
    person,
    planted,
    spelled_out,
)

SIZES = (200, 1000, 5000)
CUTS = (0.41, 0.51, 0.64, 0.8)  # each fold learns up to a cut and is asked the next quarter as much


def learned(cases: pl.DataFrame) -> Habits:
    return next(learn_habits(cases, OUTCOME))[1]


def scores(answers: pl.DataFrame) -> str:
    sure = answers.filter(pl.col("confidence") >= 0.8)
    claimed, right = sure.select(pl.mean("confidence", "right").fill_null(0)).row(0)
    return (
        f"accuracy {answers['right'].mean():.3f}; claims 80% or more on "
        f"{len(sure) / len(answers):.3f}, where it claims {claimed:.3f} and gets {right:.3f}"
    )


def calibration(answers: pl.DataFrame) -> None:
    band = (pl.col("confidence") * 10).floor() / 10
    table = answers.group_by("ruled", band=band).agg(pl.len(), pl.mean("confidence", "right"))
    for ruled, _, size, claimed, right in table.sort("ruled", "band").rows():
        print(
            f"  {'rules' if ruled else 'guesses'} claim {claimed:.3f}, get {right:.3f} of {size:,}"
        )


def match(habit: Planted, rules: list[Rule], later: list[Facts]) -> Rule | None:
    """A rule for the activity whose later cases overlap the habit's by 70% of their union."""
    truth = np.array([habit.fires(facts) for facts in later])
    for rule in rules:
        if rule.value == habit.activity:
            fired = np.array([rule.fires(facts) for facts in later])
            if (truth & fired).sum() >= 0.7 * (truth | fired).sum():
                return rule
    return None


def misplaced(habit: Planted, rule: Rule) -> list[int]:
    """The error of each bound, in minutes."""
    windows = [c for c in (*habit.conditions, *rule.conditions) if isinstance(c, During)]
    if len(windows) < 2:
        return []
    errors = windows[0].start - windows[1].start, windows[0].end - windows[1].end
    return [min(error % DAY, -error % DAY) for error in errors]


def cast(seed: int) -> Iterator[tuple[str, Planted]]:
    """Up to three habits, the narrowest first, none of which hides a tenth of another."""
    kinds = np.random.default_rng(seed).permutation(list(KINDS)).tolist()
    sample = facts_of(person([], 3000, seed))
    habits = [
        (k, h, np.array([*map(h.fires, sample)]))
        for k, h in zip(kinds, planted(kinds, seed), strict=True)
    ]
    chosen = habits[:1]
    for habit in habits[1:]:
        trial = sorted([*chosen, habit], key=lambda one: one[2].sum())
        masks = np.array([mask for *_, mask in trial])
        hidden = (masks & (masks.cumsum(0) > 1)).sum(1)
        if len(trial) <= 3 and (hidden <= masks.sum(1) / 10).all():
            chosen = trial
    return ((kind, habit) for kind, habit, _ in chosen)


def recovery(seeds: range) -> None:
    found, answers = defaultdict(list), []
    casts = {seed: dict(cast(seed)) for seed in seeds}
    for size in SIZES:
        errors, counts, spurious = [], [], []
        for seed, habits in casts.items():
            result = learned(person([*habits.values()], size, seed))
            future = person([*habits.values()], size, seed, later=1000)
            rules, later = spelled_out(result), facts_of(future)
            for kind, habit in habits.items():
                rule = match(habit, rules, later)
                found[kind, size].append(rule is not None)
                errors += misplaced(habit, rule) if rule else []
            counts.append(len(rules))
            answers.append(decided(result, future))
            spurious.append(len(spelled_out(learned(person([], size, seed)))))
        recovered = np.concatenate([found[kind, size] for kind in KINDS])
        near = np.mean(np.array(errors) <= 15)
        print(
            f"{size:,} cases: {recovered.mean():.1%} of {len(recovered)} habits, in "
            f"{np.mean(counts):.1f} rules a person (at most {max(counts)}); {near:.0%} of bounds "
            f"within 15 minutes; {sum(spurious)} rules for {len(seeds)} people without habits"
        )
    for kind in KINDS:
        print(f"  {kind:24}", *(f"{sum(found[kind, n]):3}/{len(found[kind, n]):<3}" for n in SIZES))
    calibration(pl.concat(answers))


def speed() -> None:
    habits = planted(["meeting, place, circle", "nights"], 0)
    for people, size in (1000, 3), (200, 100), (2000, 100), (20, 1000), (1, 10_000), (1, 100_000):
        some = [person(habits if size > 20 else [], size, seed) for seed in range(min(people, 50))]
        cases = pl.concat(some[n % 50].with_columns(user=pl.lit(str(n))) for n in range(people))
        start = time.process_time()
        sum(1 for _ in learn_habits(cases, OUTCOME))
        each = (time.process_time() - start) / people
        print(f"{people:,} × {size:,} cases: {each * 1e3:,.2f} ms of CPU each")


def read_calls(folder: Path) -> pl.DataFrame:
    stamp = pl.col("time").str
    calls = pl.read_csv(folder / "calls.csv").with_columns(
        activity="outcome",
        time=stamp.to_datetime("%Y-%m-%dT%H:%M:%S%z"),
        local=stamp.slice(0, 19).str.to_datetime(),
        count=1,
        context=[],
    )
    blanks = {name: None for name in SCHEMA if name not in calls.columns}
    return (
        calls.with_columns(**blanks).select(*SCHEMA).cast(SCHEMA).sort("time", maintain_order=True)
    )


def peer(model: DecisionTreeClassifier, past: pl.DataFrame, next_: pl.DataFrame) -> pl.DataFrame:
    def features(cases: pl.DataFrame) -> list[dict]:
        return [f | {"time": f["time"] % DAY, "day": f["time"] // DAY} for f in facts_of(cases)]

    encoder = DictVectorizer(sparse=False)
    model.fit(encoder.fit_transform(features(past)), past["activity"].to_list())
    shares = model.predict_proba(encoder.transform(features(next_)))
    right = model.classes_[shares.argmax(1)] == next_["activity"].to_numpy()
    return pl.DataFrame({"right": right.astype(bool), "confidence": shares.max(1)})


def validation(calls: pl.DataFrame) -> None:
    folds = [
        (own[: int(cut * len(own))], own[int(cut * len(own)) : int(1.25 * cut * len(own))])
        for own in calls.partition_by("user")
        for cut in CUTS
    ]
    methods = {
        "random forest": lambda *fold: peer(
            RandomForestClassifier(min_samples_leaf=3, random_state=0), *fold
        ),
        "decision tree": lambda *fold: peer(
            DecisionTreeClassifier(min_samples_leaf=5, random_state=0), *fold
        ),
        "Vouch": lambda past, next_: decided(learned(past), next_),
    }
    for name, method in methods.items():
        start = time.process_time()
        answers = [method(*fold) for fold in folds]
        print(f"{name}: {scores(pl.concat(answers))}; {time.process_time() - start:.1f} s of CPU")
    for n, cut in enumerate(CUTS):
        print(f"  from {cut:.0%} of the calls: {scores(pl.concat(answers[n :: len(CUTS)]))}")
    calibration(pl.concat(answers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1100), metavar=("FROM", "TO"))
    arguments = parser.parse_args()
    learned(person(planted(["number", "changed"], 0), 200, 0))  # loads the compiled kernels
    if arguments.folder:
        validation(read_calls(arguments.folder))
    else:
        recovery(range(*arguments.seeds))
        speed()


if __name__ == "__main__":
    main()
