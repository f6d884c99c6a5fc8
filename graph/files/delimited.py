"""CSV and its relatives.

Polars reads a file whose every line is a well-formed row. It pads short rows and forgives stray
quotes, so any other file goes through the standard library's strict reader.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import batched, islice

import polars as pl

from graph.errors import InvalidInput
from graph.files.cells import BATCH, Cells, Problem, from_grid
from graph.files.formulas import unguard
from graph.files.header import TITLE_ROWS, Header
from graph.files.options import MAX_COLUMNS, MAX_LINE_BYTES, limit, limit_shape

type Record = tuple[int, int, list[str] | None]  # first line, last line, cells unless malformed


def read_delimited(data: bytes, header: Header) -> Cells:
    """`data` is UTF-8 with \\n line ends."""
    csv.field_size_limit(MAX_LINE_BYTES)
    separator, skip, names = _find_header(data[:MAX_LINE_BYTES], header)
    names = unguard(pl.Series(names)).to_list()
    targets = header.columns(names)
    limit_shape(data.count(b"\n"), len(names))
    problems: list[Problem] = []
    grid = _read_regular(data, separator, skip, len(names))
    if grid is None:
        named = max(i for i, target in enumerate(targets, 1) if target)
        grid = _read_strictly(data, separator, skip, range(named, len(names) + 1), problems)
    grid = grid.with_columns(map(unguard, grid.drop("row")))
    return from_grid(grid, names, targets, problems, regional=separator != ",")


def _find_header(head: bytes, header: Header) -> tuple[str, int, list[str]]:
    """The separator, the line on which the header ends, and its cells."""
    stated = re.match(rb'"?sep=([\t!#-~])"?[,;\t]*\n', head, re.IGNORECASE)
    candidates = []
    for separator in [stated[1].decode()] if stated else ",;\t|":
        records = _records(head, separator, int(bool(stated)), forgiving=True)
        filled = ((last, cells) for _, last, cells in records if cells and any(cells))
        if top := list(islice(filled, TITLE_ROWS)):
            last, names = top[header.find([cells[:MAX_COLUMNS] for _, cells in top])]
            candidates.append((separator, last, names))
    if not candidates:
        raise InvalidInput("has no header row. Its first row must name the columns.")
    return max(candidates, key=lambda c: (header.score(c[2]), len(c[2])))


def _read_regular(data: bytes, separator: str, skip: int, width: int) -> pl.DataFrame | None:
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:[^"{mark}]*|"(?:[^"]|"")*")'
    line = pl.col("line")
    regular = (line == "") | line.str.contains(f"^{cell}(?:{mark}{cell}){{{width - 1}}}$")
    # From the header on, since Polars takes the number of columns from the first line it sees.
    lines = pl.scan_lines(data, name="line").slice(skip - 1)
    summary = lines.select(regular.all(), longest=line.str.len_bytes().max())
    all_regular, longest = summary.collect().row(0)
    limit(longest, MAX_LINE_BYTES, "bytes in a line")
    if not all_regular:
        return None
    grid = pl.read_csv(
        data,
        has_header=False,
        separator=separator,
        skip_lines=skip - 1,
        schema={str(i): pl.String for i in range(width)},
    )
    return grid.with_row_index("row", skip).cast({"row": pl.Int64}).slice(1)


def _read_strictly(
    data: bytes, separator: str, skip: int, widths: range, problems: list[Problem]
) -> pl.DataFrame:
    width = widths[-1]
    schema = pl.Schema({"row": pl.Int64, **{str(i): pl.String for i in range(width)}})
    frames = [schema.to_frame()]
    usual = 0
    for batch in batched(_records(data, separator, skip), BATCH, strict=False):
        # Blank cells past the header are trailing separators only if most rows have them.
        lengths = Counter(len(cells) for _, _, cells in batch if cells)
        usual = usual or max(lengths, key=lambda n: (lengths[n], -n), default=0)
        numbers, rows = [], []
        for first, last, cells in batch:
            if cells is None:
                problems.append((first, None, 'has a stray quote. Inside quotes, write it as "".'))
            elif len(cells) in widths or (len(cells) == usual > width and not any(cells[width:])):
                numbers.append(first)
                rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            elif "".join(cells).strip():
                span = f", and a quote that stays open until row {last}" if last > first else ""
                message = f"should have {widths[0]} cells but has {len(cells)}{span}."
                problems.append((first, None, message))
        if rows:
            frames.append(pl.DataFrame([numbers, *zip(*rows, strict=True)], schema, orient="col"))
    return pl.concat(frames)


def _records(data: bytes, separator: str, skip: int, forgiving: bool = False) -> Iterator[Record]:
    lines = islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", "ignore"), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=not forgiving)
    last = skip
    while True:
        try:
            for cells in reader:
                first, last = last + 1, skip + reader.line_num
                yield first, last, cells
            return
        except csv.Error:
            first, last = last + 1, skip + reader.line_num
            if last > first and not forgiving:
                # Nobody can tell where the next row starts, so no row can be skipped safely.
                raise InvalidInput(f"row {first}: a quote opens and is not closed.") from None
            yield first, last, None
