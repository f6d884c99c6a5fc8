"""Time and memory as the data grows: a folder of CSV tables, then many copies of it at once.

The copies share their categories, and nothing else.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measuring import described, pipeline

IDS = ("id", "user", "app", "contact", "location")


def enlarge(folder: Path, times: int, into: Path) -> Path:
    into.mkdir()
    for file in folder.glob("*.csv"):
        rows = pl.read_csv(file, infer_schema=False)
        ids = pl.col(name for name in IDS if name in rows.columns)
        pl.concat(rows.with_columns(ids + f"-{n}") for n in range(times)).write_csv(
            into / file.name
        )
    return into


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    for times in (1, arguments.times):
        with tempfile.TemporaryDirectory() as scratch:
            data = enlarge(arguments.folder, times, Path(scratch, "import"))
            out, home = Path(scratch, "out.csv"), Path(scratch, "home")
            costs = pipeline(data, ["recommend", "--all"], out, home=home)
            print(f"{times}×: {described(costs)}", flush=True)


if __name__ == "__main__":
    main()
