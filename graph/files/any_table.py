"""A table whose columns are the user's own, as numbers and categories."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graph.errors import InvalidInput, OptionNeeded
from graph.files.cells import Cells
from graph.files.columns import TextTable, name_key
from graph.files.delimited import read_delimited
from graph.files.header import EXTRA, NAMELESS, Header
from graph.files.objects import read_json, read_objects
from graph.files.opening import (
    JSON,
    UNSUPPORTED,
    WORKBOOKS,
    check_encoding,
    format_of,
    naming,
    utf8,
)
from graph.files.options import MAX_BYTES, MAX_ID_LENGTH, ReadOptions, limit, limit_shape
from graph.files.parquet import read_parquet
from graph.files.reading import as_stored, trim
from graph.files.workbook import find_header, read_sheet, sheets
from graph.tables import Column, Kind, Table


@dataclass(frozen=True)
class _AnyHeader(Header):
    """Takes every name as it is. The header is the row that has the `wanted` names."""

    wanted: Collection[str] = ()

    def match(self, names: Sequence[str]) -> list[str | None]:
        limit_shape(0, len(names))
        limit(max(map(len, names), default=0), MAX_ID_LENGTH, "characters in a column's name")
        tidy = [
            as_stored(name.replace("\0", "").encode(errors="replace").decode()) for name in names
        ]
        return [None if NAMELESS.fullmatch(name.lower()) else EXTRA + name for name in tidy]

    def score(self, names: Sequence[str]) -> tuple[bool, int]:
        keys = {name_key(name[:MAX_ID_LENGTH]) for name in names}
        found = sum(name_key(name) in keys for name in self.wanted)
        return found == len(self.wanted), found

    def find(self, rows: Sequence[Sequence[str]]) -> int:
        """A title is narrower than the header, which may itself lack the name of an index."""
        widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
        wide = max(2, max(widths) - 1)
        above = range(widths.index(max(widths)) + 1)
        return max(
            above,
            key=lambda i: (widths[i] >= wide / 2 and self.score(rows[i])[1], widths[i] >= wide),
        )


def read_any(path: Path, wanted: Collection[str], options: ReadOptions) -> TextTable:
    """`wanted` names columns that it should have, by which its header and its sheet are known."""
    check_encoding(options.encoding)
    header, suffix = _AnyHeader(Table("a table", ()), wanted=wanted), format_of(path)
    with naming(path.name):
        limit(path.stat().st_size, MAX_BYTES, "bytes")
        if suffix in (*UNSUPPORTED, ".xml", ".arff"):
            raise InvalidInput("is in a format that Vouch does not read. Save it as CSV or xlsx.")
        if suffix in WORKBOOKS:
            cells = _read_workbook(path, header, options.sheet)
        elif suffix == ".parquet":
            cells = read_parquet(path, header)
        else:
            reader = read_json if suffix in JSON else read_delimited
            cells = reader(utf8(path, options.encoding), header)
        table = _checked(path.name, cells, options, posted=False)
    table.refuse_totals()
    return table


def read_any_records(records: Iterable[Mapping[str, Any]], name: str) -> TextTable:
    """JSON objects. Rows count from 0."""
    with naming(name):
        cells = read_objects(enumerate(records), _AnyHeader(Table("a table", ())), {})
        return _checked(name, cells, ReadOptions(decimal="point"), posted=True)


def _read_workbook(path: Path, header: _AnyHeader, title: str | None) -> Cells:
    book = dict(sheets(path))
    if not book:
        raise InvalidInput("is empty. Its first row must name the columns.")
    if title is None:
        fitting = [t for t in book if header.score(find_header(book[t], header)[1])[0]]
        if len(fitting) > 1:
            raise OptionNeeded(f"has several such sheets: {', '.join(fitting)}.", "Pass {sheet}.")
        title = fitting[0] if fitting else max(book, key=lambda title: len(book[title]))
    if title not in book:
        raise InvalidInput(f"has no such sheet. Its sheets are {', '.join(book)}.")
    # Declared as numbers, a numeric cell's 1.234 is never taken for a thousand.
    names = filter(None, header.match(find_header(book[title], header)[1]))
    table = Table("a table", tuple(Column(name, Kind.NUMBER) for name in names))
    return read_sheet(book[title], replace(header, table=table))


def _checked(name: str, cells: Cells, options: ReadOptions, posted: bool) -> TextTable:
    problems = list(cells.problems)
    rows, *columns = trim(cells.frame, problems, posted)
    if problems:
        row, _, message = min(problems, key=lambda problem: problem[0])
        more = f" Rows at fault: {len(problems):,}." * (len(problems) > 1)
        raise InvalidInput(f"row {row}: {message}{more}")
    named = {column.name.removeprefix(EXTRA): column for column in columns}
    for each in named:
        if each == "*" or (each.startswith("^") and each.endswith("$")):  # a pattern, to Polars
            raise InvalidInput(f'has a column named "{each}". Rename it.')
    return TextTable(name, rows, named, options.decimal, cells.regional)
