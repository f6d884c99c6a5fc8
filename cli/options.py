"""Options that several commands take."""

from collections.abc import Iterable
from typing import Annotated, Literal

import typer

from graph.errors import InvalidInput

ACTOR = "command line"

Format = Annotated[
    Literal["table", "csv", "json"],
    typer.Option("--format", case_sensitive=False, help="How to print the results."),
]


def stored_id(text: str) -> str:
    from graph.files import as_stored

    return as_stored(text.encode(errors="replace").decode())


def pairs(option: str, given: Iterable[str] | None) -> dict[str, str]:
    found = {}
    for text in given or ():
        key, equals, value = text.partition("=")
        if not key.strip() or not equals:
            raise InvalidInput(f"{option} {text}: write it as KEY=VALUE.")
        found[key.strip()] = value.strip()
    return found
