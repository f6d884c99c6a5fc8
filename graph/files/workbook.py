"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from graph.errors import InvalidInput
from graph.files.cells import Cells, from_grid, kind_of, spell_column
from graph.files.header import TITLE_ROWS, Header
from graph.files.options import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, limit, unpacked_limit

type Sheet = list[list[Any]]

_DAMAGED = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def sheets(path: Path) -> Iterator[tuple[str, Sheet]]:
    """The visible sheets that hold something, each from its cell A1."""
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            for about in book.sheets_metadata:
                if (
                    about.typ == SheetTypeEnum.WorkSheet
                    and about.visible == SheetVisibleEnum.Visible
                ):
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                    if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                        yield about.name, rows
    except _DAMAGED:
        raise InvalidInput("is not an xlsx workbook, or is damaged or has a password.") from None


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        most = unpacked_limit(path.stat().st_size, MAX_WORKBOOK_BYTES)
        limit(sum(part.file_size for part in archive.infolist()), most, "bytes when unpacked")
        for part in archive.infolist():
            # A cell that closes at once holds only formatting, and is not loaded.
            filled = rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>"""
            rows, letters = 0, {b"A"}
            for cell in re.finditer(filled, archive.read(part)):
                letters.add(cell[1])
                rows = max(rows, int(cell[2]))
            columns = max(
                sum((letter - 64) * 26**i for i, letter in enumerate(name.upper()[:-9:-1]))
                for name in letters
            )
            limit(rows * columns, MAX_WORKBOOK_CELLS, "cells in a sheet, counting empty ones")


def find_header(sheet: Sheet, header: Header) -> tuple[int, list[str]]:
    """The header's row number and cells."""
    filled = (number for number, row in enumerate(sheet, 1) if any(row))
    numbers = [number for number, _ in zip(filled, range(TITLE_ROWS), strict=False)] or [1]
    top = [spell_column("", sheet[n - 1], None).fill_null("").to_list() for n in numbers]
    position = header.find(top)
    return numbers[position], top[position]


def read_sheet(sheet: Sheet, header: Header) -> Cells:
    skip, names = find_header(sheet, header)
    targets = header.columns(names)
    columns = (
        spell_column(str(i), [row[i] for row in sheet[skip:]], kind_of(header.table, target))
        for i, target in enumerate(targets)
    )
    rows = pl.Series("row", range(skip + 1, len(sheet) + 1), pl.Int64)
    return from_grid(pl.DataFrame([rows, *columns]), names, targets, [], regional=True)
