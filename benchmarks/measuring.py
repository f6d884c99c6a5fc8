"""Running commands as a user would, and measuring them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

VOUCH = Path(sys.executable).with_name("vouch")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the resident memory of the process and its children together


def measured(*command: object, out: Path | None = None, **settings: object) -> Cost:
    """Keyword arguments are Vouch's settings, such as `home`."""
    environment = os.environ | {f"VOUCH_{k.upper()}": str(v) for k, v in settings.items()}
    with (out or Path(os.devnull)).open("w") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([*map(str, command)], stdout=output, stderr=errors, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Cost(time.perf_counter() - start, peak / 2**20)


def pipeline(folder: Path, report: list[str], out: Path, **settings: object) -> list[Cost]:
    """Import, train, and write a report as CSV."""
    steps = (["import", folder], ["train"], [*report, "--format", "csv"])
    return [measured(VOUCH, *step, out=out, **settings) for step in steps]


def described(costs: list[Cost]) -> str:
    steps = " + ".join(f"{cost.seconds:.1f}" for cost in costs)
    total, peak = sum(c.seconds for c in costs), max(c.megabytes for c in costs)
    return f"{steps} = {total:.1f} s, {peak:,.0f} MB"


def scored(scorer: Path, task: str, answers: Path, output: Path) -> str:
    figures = json.loads(
        subprocess.check_output([sys.executable, "-B", scorer, task, answers, output])
    )
    return ", ".join(f"{name} {value:.4f}" for name, value in figures.items())
