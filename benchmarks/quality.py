"""Quality, time and memory through the command line, with default settings.

Each FOLDER has `import/`, which Vouch is given, and `test.csv`, which only the scorer sees.
For `rules` it also has `questions.csv`: the calls of `test.csv` without their outcomes.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measuring import described, measured, pipeline, scored

REPORTS = {"recommend": ["recommend", "--all"], "classify": ["classify"], "risk": ["risk"]}


def without_verdicts(folder: Path, copy: Path) -> Path:
    shutil.copytree(folder, copy, copy_function=shutil.copyfile)
    apps = pl.read_csv(folder / "apps.csv", infer_schema=False)
    apps.drop("verdict", strict=False).write_csv(copy / "apps.csv")
    return copy


def report_risk(folder: Path, scorer: Path, scratch: Path) -> None:
    """The score without verdicts, and with them both the score and suspicion."""
    data, out, judged = folder / "import", scratch / "out.csv", scratch / "judged.csv"
    runs = {
        "no verdicts": (without_verdicts(data, scratch / "import"), ["score"]),
        "verdicts": (data, ["score", "suspicion"]),
    }
    for given, (tables, columns) in runs.items():
        costs = pipeline(tables, REPORTS["risk"], out, home=scratch / given)
        for column in columns:
            pl.read_csv(out, infer_schema=False).select("app", score=column).write_csv(judged)
            figures = scored(scorer, "risk", folder / "test.csv", judged)
            print(f"{folder.name}, {given}, {column}: {figures}; {described(costs)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=[*REPORTS, "rules"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--scorer", type=Path, required=True, help="SCORER TASK ANSWERS OUTPUT")
    parser.add_argument("--peer", action="append", default=[], choices=["als", "ease"])
    arguments = parser.parse_args()
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            data, out = folder / "import", Path(scratch, "out.csv")
            if arguments.task == "risk":
                report_risk(folder, arguments.scorer, Path(scratch))
                continue
            for method in ("vouch", *arguments.peer):
                if method == "vouch":
                    predict = ["rules", "predict", folder / "questions.csv", "--for", "calls"]
                    costs = pipeline(
                        data, REPORTS.get(arguments.task, predict), out, home=Path(scratch, "home")
                    )
                else:
                    peers = Path(__file__).with_name("peers.py")
                    costs = [measured(sys.executable, peers, method, data, out)]
                figures = scored(arguments.scorer, arguments.task, folder / "test.csv", out)
                print(f"{folder.name}, {method}: {figures}; {described(costs)}", flush=True)


if __name__ == "__main__":
    main()
