"""Running jobs and waiting for them, with their progress."""

import time
from collections.abc import Collection

import polars as pl

from cli.output import progress_bar, say
from graph.errors import VouchError
from graph.installation import Installation
from workers import dispatch
from workers.queue import JOBS

_PATIENCE_SECONDS = 10
_DOING = pl.concat_str("name", "detail", separator=": ", ignore_nulls=True)


def train(
    site: Installation, names: Collection[str] = JOBS, *, forced: bool = False
) -> pl.DataFrame:
    """The run's jobs, once all have ended."""
    hint_at = time.monotonic() + _PATIENCE_SECONDS
    with progress_bar("Waiting") as update:

        def watch(jobs: pl.DataFrame) -> None:
            nonlocal hint_at
            running = (
                "; ".join(jobs.filter(state="running").select(_DOING).to_series()) or "waiting"
            )
            done = jobs["finished"].count()
            update(description=running, total=jobs.height, completed=done)
            if time.monotonic() > hint_at and not jobs["attempts"].sum():
                hint_at = float("inf")
                cause = (
                    "`vouch worker` is not running, or is" if site.settings.redis_url else "It is"
                )
                say(f"Still waiting. {cause} busy with an earlier run.")

        return dispatch.train(site, watch, names, forced=forced)


def require_success(jobs: pl.DataFrame) -> None:
    if failed := jobs.filter(state="failed").select("name", "detail").rows():
        raise VouchError("\n".join(f"The {name} job failed: {detail}" for name, detail in failed))
