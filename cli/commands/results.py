"""Training, and what it has learned."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from cli.options import Format, pairs
from graph.errors import NotFound

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command()
def train(
    force: Annotated[bool, Option("--force", help="Publish even a clearly worse model.")] = False,
    format: Format = "table",
) -> None:
    """Run every job, and wait."""
    import polars as pl

    from cli import runs
    from cli.output import show
    from graph.installation import Installation

    with Installation() as site:
        jobs = runs.train(site, forced=force)
    seconds = (pl.col("finished") - pl.col("started")).dt.total_milliseconds() / 1000
    show(
        jobs.select(pl.col("name").alias("job"), "state", seconds.alias("seconds"), "detail"),
        format,
    )
    runs.require_success(jobs)


@app.command()
def evaluate(
    last: Annotated[
        bool, Option("--last", help="Show the latest report, and run nothing.")
    ] = False,
    format: Format = "table",
) -> None:
    """Compare Vouch with baselines on this installation's data."""
    from cli import runs
    from cli.evaluation import show_report
    from graph.installation import Installation
    from server.reports.quality import evaluation
    from workers.queue import EVALUATING

    with Installation() as site:
        if not last:
            runs.require_success(runs.train(site, [EVALUATING]))
        if not (report := evaluation(site.store)):
            raise NotFound("Nothing has been evaluated yet. Run `vouch evaluate`.")
    show_report(report, format)


@app.command()
def segments(format: Format = "table") -> None:
    """List the groups of people who use apps alike, the largest first."""
    from cli.output import say, show
    from graph.installation import Installation
    from server.reports.quality import segments

    with Installation() as site:
        rows = segments(site.store)
    if rows.is_empty():
        say("There are no segments. `vouch train` forms them once 30 people share some apps.")
    show(rows, format)


@app.command()
def cypher(
    query: str,
    parameters: Annotated[
        list[str] | None,
        Option("--param", metavar="NAME=VALUE", help="The value is JSON, or else text."),
    ] = None,
    format: Format = "table",
) -> None:
    """Run one read-only Cypher query."""
    from cli.output import show, show_json
    from graph.cypher import run_cypher
    from graph.installation import Installation
    from server.reports.answers import as_frame

    values = {name: _parameter(text) for name, text in pairs("--param", parameters).items()}
    with Installation() as site:
        answer = run_cypher(site, query, values)
    if format == "json":
        show_json([dict(zip(answer.columns, row, strict=True)) for row in answer.rows])
    else:
        show(as_frame(answer), format)


def _parameter(text: str) -> object:
    import orjson

    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text
