"""Training, and what it has learned."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cli.options import Format, pairs, stored_id

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command()
def train(format: Format = "table") -> None:
    """Run every job, and wait."""
    import polars as pl

    from cli import tasks
    from cli.output import show
    from graph.installation import Installation

    with Installation() as site:
        jobs = tasks.train(site)
    seconds = (pl.col("finished") - pl.col("started")).dt.total_milliseconds() / 1000
    show(
        jobs.select(pl.col("name").alias("job"), "state", seconds.alias("seconds"), "detail"),
        format,
    )
    tasks.require_success(jobs)


@app.command()
def recommend(
    users: Annotated[list[str] | None, Argument(help="Users' ids.", parser=stored_id)] = None,
    everyone: Annotated[bool, Option("--all", help="Every user, by id.")] = False,
    n: Annotated[int, Option("-n", min=1, help="Apps for each.")] = 10,
    order: Literal["balanced", "safest"] = "balanced",
    category: Annotated[str | None, Option(help="Only apps of this category.")] = None,
    context: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Such as location=gym or time=2026-03-04T08:00."),
    ] = None,
    format: Format = "table",
) -> None:
    """List apps for people, best first."""
    from cli.lists import recommendations
    from cli.output import show
    from graph.installation import Installation
    from server.lists import Paging, Situation

    if bool(users) == everyone:
        raise typer.BadParameter("Either name users, or pass --all.")
    given = {key.lower(): value for key, value in pairs("--context", context).items()}
    situation = Situation(category, given.pop("time", None), given)
    with Installation() as site:
        rows = recommendations(site, users, Paging(n, order=order), situation)
    show(rows, format, ("user", "app", "name", "score", "risk", "reason"))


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
