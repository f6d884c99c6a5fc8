"""Running the child process, and starting another whenever a file ends it."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graph.android import limits

type Replies = dict[Path, dict[str, Any]]


def analyse(paths: Sequence[Path]) -> Replies:
    """For each file, its `parts` (see `manifest.describe`) or its `fault`."""
    replies: list[dict[str, Any]] = []
    while rest := paths[len(replies) :]:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "graph.android.child"],
            input=json.dumps({"paths": list(map(str, rest)), "seconds": limits.SECONDS}).encode(),
            capture_output=True,
            env={
                name: value for name, value in os.environ.items() if not name.startswith("VOUCH_")
            },
        )
        lines = child.stdout.split(b"\n")[:-1]
        if not lines:
            raise RuntimeError(
                f"The analysis did not start:\n{child.stderr.decode(errors='replace')}"
            )
        replies += map(json.loads, lines[1:])
        if len(replies) < len(paths):
            late = f"it passed the time limit of {limits.SECONDS:g} seconds"
            replies.append(
                {
                    "fault": late
                    if child.returncode == -signal.SIGALRM
                    else "it crashed the analysis"
                }
            )
    return dict(zip(paths, replies, strict=True))
