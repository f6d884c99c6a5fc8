"""What is known of each app."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from cli.options import Format, stored_id
from graph.errors import NotFound

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()
Apps = Annotated[list[str] | None, Argument(help="Every app, if none is named.", parser=stored_id)]


@app.command()
def classify(apps: Apps = None, format: Format = "table") -> None:
    """List apps' categories, given or predicted."""
    from cli.output import show
    from server.reports.apps import categories

    show(categories(_standings(apps)), format)


@app.command()
def risk(apps: Apps = None, format: Format = "table") -> None:
    """List apps' risk, safest first."""
    from cli.output import show
    from server.reports.apps import risks

    rows = risks(_standings(apps))
    brief = ("app", "name", "score", "level", "suspicion", "withheld", "reason")
    show(rows, format, [name for name in brief if name in rows.columns])


def _standings(ids: list[str] | None) -> pl.DataFrame:
    from cli.output import say
    from graph.installation import Installation
    from graph.safety import standings

    with Installation() as site:
        apps = site.store.read(standings)
        if site.store.head()["snapshot"] is None:
            say("Nothing has been learned yet: run `vouch train`.")
    for id in sorted(set(ids or ()) - set(apps["id"])):
        raise NotFound(f'There is no app "{id}".')
    return apps.filter(apps["id"].is_in(ids)) if ids else apps
