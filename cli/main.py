"""The `vouch` command. Commands import what they need when run, so that help comes at once."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from cli.commands import admin, apps, data, demo, fleet, lists, results, rules, services
from graph.errors import OptionNeeded, VouchError

app = typer.Typer(
    help="Recommends apps that are relevant, safe to install and explained.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (demo, data, results, lists, apps, fleet, rules, services, admin):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("vouch-recommender"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _as_flag(option: str, value: str | None) -> str:
    flag = "--as" if option == "table" else f"--{option.replace('_', '-')}"
    return flag if value in (None, "true") else f"{flag} {value}"


def main() -> None:
    # One BLAS thread in each process: servers and workers scale by processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # loading libraries makes many objects, and little garbage
    atexit.register(gc.freeze)  # nor is there any gain in collecting them at the end
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except OptionNeeded as error:
        sys.exit(f"Error: {error.worded(_as_flag)}")
    except VouchError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}.")
