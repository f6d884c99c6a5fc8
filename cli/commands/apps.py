"""What is known of each app."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from cli.options import Format, stored_id
from graph.android.finding import apks_in, is_apk
from graph.errors import NotFound

if TYPE_CHECKING:
    import polars as pl

    from graph.android.analysis import Replies

app = typer.Typer()
Apps = Annotated[list[str] | None, Argument(help="Every app, if none is named.", parser=stored_id)]


@app.command()
def classify(apps: Apps = None, format: Format = "table") -> None:
    """List apps' categories, given or predicted."""
    from cli.output import show
    from server.reports.standings import categories

    show(categories(_standings(apps)), format)


@app.command()
def risk(
    apps: Annotated[
        list[str] | None,
        Argument(help="Apps, or APKs and bundles, which are not stored. Every app, if none."),
    ] = None,
    format: Format = "table",
) -> None:
    """List apps' risk, safest first."""
    from concurrent.futures import ThreadPoolExecutor

    from graph.android.analysis import analyse

    files = {name: apks_in(Path(name)) for name in apps or ()}
    with ThreadPoolExecutor(1) as thread:
        # The child process works while this one imports.
        replies = thread.submit(analyse, sorted({path for each in files.values() for path in each}))
        from cli.output import show
        from server.reports.standings import risks

        ids = [stored_id(name) for name, found in files.items() if not found]
        rows = risks(*_named(ids, replies.result)) if apps else risks(_standings(None))
    brief = (
        "app",
        "name",
        "version",
        "score",
        "level",
        "suspicion",
        "withheld",
        "reason",
        "update",
    )
    show(rows, format, [name for name in brief if name in rows.columns])


def _named(ids: list[str], replies: Callable[[], Replies]) -> tuple[pl.DataFrame, list[str]]:
    """The standings of these apps and files, and which further columns say something."""
    import polars as pl

    from graph.files.apks import as_rows
    from graph.installation import Installation
    from server.reports.versions import file_standings, with_updates

    with Installation() as site:
        parts = [with_updates(site.store, _standings(ids))] if ids else []
        if found := replies():
            parts.append(file_standings(site.store, as_rows(found, {p: str(p) for p in found})))
    apps = pl.concat(parts, how="diagonal_relaxed")
    return apps, [n for n in ("version", "update", "file") if n in apps and apps[n].count()]


def _standings(ids: list[str] | None) -> pl.DataFrame:
    from cli.output import say
    from graph.installation import Installation
    from graph.safety import standings

    with Installation() as site:
        apps = site.store.read(standings)
        is_trained = site.store.head()["snapshot"] is not None
    for id in sorted(set(ids or ()) - set(apps["id"])):
        what = "file or app" if is_apk(Path(id)) else "app"
        hint = " The only files that are scored are .apk, .apks, .xapk and .apkm."
        raise NotFound(f'There is no {what} "{id}".{hint * Path(id).exists()}')
    if not is_trained:
        say("Nothing has been learned yet: run `vouch train`.")
    return apps.filter(apps["id"].is_in(ids)) if ids else apps
