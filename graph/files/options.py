"""What a caller may say about their files, and the limits that hold whatever they say."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from graph.errors import InvalidInput

MAX_BYTES = 4 * 2**30
MAX_WORKBOOK_BYTES = 2**30
MAX_EXPANSION = 500  # unpacked bytes for each packed one; real tables stay under 50
MAX_COLUMNS = 1_000
MAX_ROWS = 50_000_000
MAX_CELLS = 300_000_000
MAX_WORKBOOK_CELLS = 30_000_000
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_BYTES = 2**22
MAX_ID_LENGTH = 256
MAX_INDEX_BYTES = 2**28
MAX_XML_DEPTH = 20
MAX_XML_ELEMENTS = 3_000_000
MAX_CALL_LOG_BYTES = 2**28
MAX_CALLS = 1_000_000
MAX_PACKAGES = 50_000
MAX_PACKAGE_LINE = 2_000


@dataclass(frozen=True)
class ReadOptions:
    rename: Mapping[str, str] = field(default_factory=dict)
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    language: str = "en-US"  # of an index's names and descriptions
    # Whose a list of packages or a call log is.
    user: str | None = None
    device: str | None = None
    kinds_of_access: Collection[str] | None = None  # what `rule_out` may name, if it is checked


def limit(amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise InvalidInput(f"is past the limit of {most:,} {unit}.")


def limit_shape(rows: int, columns: int) -> None:
    limit(columns, MAX_COLUMNS, "columns")
    limit(rows, MAX_ROWS, "rows")
    limit(rows * columns, MAX_CELLS, "cells")


def unpacked_limit(packed: int, most: int) -> int:
    return min(most, max(2**25, packed * MAX_EXPANSION))


def parse_renames(given: Iterable[str]) -> dict[str, str]:
    """Each is `FILE_COLUMN=TABLE_COLUMN`, or several of those with commas between."""
    renames = {}
    for text in given:
        for pair in text.split(",") if text.count("=") > 1 else [text]:
            old, _, new = (part.strip() for part in pair.rpartition("="))
            if not old or not new:
                raise InvalidInput(f"Write the renaming {pair} as FILE_COLUMN=TABLE_COLUMN.")
            renames[old] = new
    return renames
