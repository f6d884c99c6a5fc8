"""Who has dangerous apps, and what they could use instead."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cli.options import Format, stored_id
from graph.android.finding import apks_in
from graph.errors import InvalidInput

app = typer.Typer()
Only = Literal["malicious", "high", "unknown", "allowed", "medium", "low", "all"]


@app.command()
def audit(
    file: Annotated[
        Path | None,
        Argument(
            help="The output of `adb shell pm list packages`, or - to read it from standard "
            "input. It is not stored. Without it, the report is on the stored installs.",
            allow_dash=True,
        ),
    ] = None,
    view: Annotated[
        Literal["findings", "apps", "devices", "changes"] | None,
        Option(help="One table of the report. CSV and JSON give findings unless told."),
    ] = None,
    only: Annotated[
        Only | None, Option(help="Other apps than the malicious and high-risk ones.")
    ] = None,
    user: Annotated[
        str | None,
        Option(help="One person. With a file: whose stored apps to compare.", parser=stored_id),
    ] = None,
    device: Annotated[str | None, Option(help="One device.", parser=stored_id)] = None,
    format: Annotated[
        Literal["table", "csv", "json", "html"],
        Option("--format", case_sensitive=False, help="html is the whole report in one file."),
    ] = "table",
) -> None:
    """Show who has malicious or high-risk apps, what has changed, and what is safer."""
    from cli.audits import make_report, show_report
    from graph.installation import Installation

    if file and apks_in(file):
        raise InvalidInput(f"{file} is no list of packages. To score APKs, use `vouch risk`.")
    if file and file.is_dir():
        raise InvalidInput(f"{file} is a folder. Name one phone's list, or import them all first.")
    with Installation() as site:
        show_report(make_report(site, file, user, device), format, view, only)


@app.command()
def similar(
    id: Annotated[str, Argument(metavar="APP", help="An app's id.", parser=stored_id)],
    safer: Annotated[
        bool, Option("--safer", help="Only apps of the same purpose with clearly lower risk.")
    ] = False,
    n: Annotated[int, Option("-n", min=1, help="At most this many.")] = 10,
    format: Format = "table",
) -> None:
    """List apps like one, the most alike first."""
    from cli.lists import likes
    from cli.output import show
    from graph.installation import Installation

    with Installation() as site:
        rows = likes(site, id, n, safer=safer)
    show(rows, format, ("app", "name", "risk", "risk_score", "reason"))
