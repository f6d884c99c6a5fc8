"""Rule learners beside scikit-learn's entropy tree, on the same ten folds.

    python benchmarks/rule_tables.py FOLDER [--method NAME ...] [--only TABLE ...] [--bundled]

FOLDER holds CSV files whose last column is the class, with ? for a missing value. Rules and leaves
are counted after fitting on all rows, and a default counts as a rule. Seconds are CPU time for the
ten folds. Large and tiny tables are left out of the summary.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from recommender.rules.tables.learner import Learner, labelled
from recommender.rules.tables.methods import METHODS, learner
from recommender.rules.tables.validation import assign_folds, cross_validate

FOLDS = 10
SUMMARISED = range(100, 20_000)  # rows

type Result = tuple[float, int, float]  # accuracy, rules, seconds


def tables(folder: Path, bundled: bool) -> Iterator[tuple[str, pl.DataFrame]]:
    if bundled:
        for name in ("wine", "breast_cancer", "digits"):
            X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
            yield name, pl.DataFrame(X).with_columns(target=y)
    else:
        for path in sorted(folder.glob("*.csv")):
            yield path.stem, pl.read_csv(path, null_values="?", infer_schema_length=None)


def tree(X: pl.DataFrame, y: pl.Series, seed: int) -> Result:
    table, _, labels = labelled(X, y)
    folds = PredefinedSplit(assign_folds(table, labels, FOLDS, seed))
    cells = X.to_dummies(pl.selectors.string()).cast(pl.Float32).to_numpy()
    peer, start = DecisionTreeClassifier(criterion="entropy", random_state=0), time.process_time()
    accuracy = np.mean(cross_val_predict(peer, cells, labels, cv=folds) == labels)
    seconds = time.process_time() - start
    return accuracy, peer.fit(cells, labels).get_n_leaves(), seconds


def rules(method: Learner, X: pl.DataFrame, y: pl.Series, seed: int) -> Result:
    size, start = method.fit(X, y).rules_.size, time.process_time()
    return cross_validate(method, X, y, FOLDS, seed).accuracy, size, time.process_time() - start


def row(name: str, results: list[Result]) -> None:
    cells = (f"{accuracy:.3f} ({size:,.0f}) {seconds:.1f} s" for accuracy, size, seconds in results)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", nargs="+", choices=[*METHODS, "all"], default=["auto"])
    parser.add_argument("--logic")
    parser.add_argument("--pruning")
    parser.add_argument("--only", nargs="+", help="names of tables")
    parser.add_argument("--bundled", action="store_true", help="scikit-learn's tables instead")
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    given = parser.parse_args()
    names = list(METHODS) if "all" in given.method else given.method
    methods = [learner(name, logic=given.logic, pruning=given.pruning) for name in names]
    print(f"| table | entropy tree | {' | '.join(names)} |\n{'|---' * (len(names) + 2)}|")
    summarised = []
    for name, frame in tables(given.folder, given.bundled):
        if not given.only or name in given.only:
            data = frame[:, :-1], frame[:, -1], given.seed
            row(name, results := [tree(*data), *(rules(method, *data) for method in methods)])
            if len(frame) in SUMMARISED:
                summarised.append(results)
    if summarised:
        row(
            f"mean (sum) of {len(summarised)}",
            list(np.sum(summarised, 0) / [len(summarised), 1, 1]),
        )


if __name__ == "__main__":
    main()
