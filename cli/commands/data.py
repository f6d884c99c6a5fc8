"""Data in and out."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from graph.errors import InvalidInput

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], Argument(help="Files, or folders of them.")],
    table: Annotated[
        str | None, Option("--as", help="The table, where a file's name does not say it.")
    ] = None,
    renames: Annotated[
        list[str] | None, Option("--map", metavar="FILE_COLUMN=TABLE_COLUMN", help="Repeatable.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Take installs as those users' whole inventory.")
    ] = False,
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Import the other rows, and list the bad ones.")
    ] = False,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For dates such as 03/04/2026.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, Option(help="For numbers such as 1.234.")
    ] = None,
    encoding: Annotated[str, Option(help="Of text files.")] = "utf-8",
    sheet: Annotated[str | None, Option(help="Read only this sheet of a workbook.")] = None,
    language: Annotated[str, Option(help="Of an F-Droid index's text, such as de.")] = "en-US",
    user: Annotated[str | None, Option(help="Whose call log or packages a file holds.")] = None,
    device: Annotated[str | None, Option(help="Which of their devices it is from.")] = None,
) -> None:
    """Load tables, APKs, F-Droid indexes, blocklists, call logs and lists of packages."""
    from cli.output import progress_bar, say
    from cli.tasks import import_readings, national_numbers_in
    from graph.files import ReadOptions, read
    from graph.files.options import parse_renames
    from graph.imports import refuse_bad_rows
    from graph.installation import Installation
    from recommender.risk.catalogue import ACCESS

    with Installation() as site:
        options = ReadOptions(
            parse_renames(renames or ()),
            date_order,
            decimal,
            encoding,
            sheet,
            language,
            user,
            device,
            ACCESS,
        )
        with progress_bar("Reading"):
            readings = read(paths, table, options)
        if not skip_bad_rows:
            refuse_bad_rows(readings)
        import_readings(site, readings, replace)
        for reading in readings:
            for line in reading.describe(reading.problems.height):
                say(f"Skipped {line}")
        if not site.settings.phone_region and (count := national_numbers_in(readings)):
            say(
                f"{count:,} phone numbers have no country code, so they match only numbers "
                "written the same way. VOUCH_PHONE_REGION (such as GB) says which country is meant."
            )


@app.command()
def export(
    path: Annotated[Path, Argument(help="A new or empty folder; with --research, a file.")],
    to: Annotated[
        Literal["csv", "jsonl", "parquet"], Option("--format", help="Of the files.")
    ] = "csv",
    research: Annotated[
        bool, Option("--research", help="Write a pseudonymised copy for `vouch restore`.")
    ] = False,
) -> None:
    """Write the tables that `import` reads."""
    from cli.output import progress_bar, say
    from graph.export import export
    from graph.installation import Installation
    from workers.backups import back_up

    with Installation() as site, progress_bar("Exporting"):
        if research:
            _require_folder_for(path)
            back_up(site, path, research=True)
            lines = [f"Wrote {path}. Load it into a separate store with `vouch restore`."]
        else:
            lines = [f"{path / name}: {n:,} rows" for name, n in export(site, path, to).items()]
    say("\n".join(lines) or "There is nothing to export.")


@app.command()
def backup(file: Path) -> None:
    """Write everything to one file. Guard it as you would the secret."""
    from cli.output import progress_bar, say
    from graph.installation import Installation
    from workers.backups import back_up

    _require_folder_for(file)
    with Installation() as site, progress_bar("Backing up"):
        if not site.store.head()["position"]:
            raise InvalidInput(f"{site.store.name} is empty. Is VOUCH_HOME the right one?")
        back_up(site, file)
    say(f"Wrote {file}.")


@app.command()
def restore(file: Path) -> None:
    """Load a backup into a store that has no data."""
    from cli.output import progress_bar, say
    from graph.backup import read_backup
    from graph.installation import Installation
    from workers.backups import bring_back

    backup = read_backup(file)
    total = sum(rows.height for rows in backup.tables.values())
    with Installation() as site, progress_bar("Restoring", total) as update:
        bring_back(site, backup, lambda rows: update(advance=rows))
    model = "" if backup.snapshot else " It holds no model: `vouch train` makes one."
    say(f"Restored {file} into {site.store.name}.{model}")


def _require_folder_for(file: Path) -> None:
    if not file.absolute().parent.is_dir():
        raise InvalidInput(f"There is no folder {file.parent}.")
