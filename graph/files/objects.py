"""JSON objects, from a file or a request. Each names its own columns."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import batched
from typing import Any

import orjson
import polars as pl

from graph.errors import InvalidInput
from graph.files.cells import BATCH, Cells, Problem, kind_of, spell_column
from graph.files.header import NESTS, Header, repeated
from graph.files.options import ReadOptions, limit_shape
from graph.files.reading import Reading, validate
from graph.tables import Table


def read_json(data: bytes, header: Header) -> Cells:
    """JSON Lines, numbered by line, or one array, numbered by item."""
    names: dict[str, None] = {}
    cells = read_objects(_array(data) if re.match(rb"\s*\[", data) else _lines(data), header, names)
    if names:
        header.require(header.match(list(names)), names)
    elif cells.problems:
        raise InvalidInput("must hold one JSON object on each line, or one array of objects.")
    return cells


def read_made(name: str, table: Table, records: Iterable[Any]) -> Reading:
    """Objects that a reader has made from a file of another kind, numbered from 1."""
    cells = read_objects(enumerate(records, 1), Header(table), {})
    return validate(name, table, cells, ReadOptions(), posted=True)


def read_objects(
    objects: Iterable[tuple[int, Any]], header: Header, names: dict[str, None]
) -> Cells:
    """Gathers in `names` every key that it meets."""

    @lru_cache(maxsize=4096)
    def match(keys: tuple[str, ...]) -> tuple[list[str | None], str | None]:
        names.update(dict.fromkeys(keys))
        limit_shape(0, len(names))
        targets = header.match(keys)
        return targets, repeated(targets)

    frames: list[pl.DataFrame] = []
    problems: list[Problem] = []
    for batch in batched(objects, BATCH, strict=False):
        columns: dict[str | None, list[Any]] = defaultdict(([None] * len(batch)).copy)
        rows: list[int] = []
        for row, record in batch:
            if not isinstance(record, (dict, Mapping)):
                problems.append((row, None, "is not a valid JSON object."))
                continue
            flat = _flatten(record)
            targets, twice = match(tuple(flat))
            if twice:
                problems.append((row, None, f"has two values for {twice}."))
                continue
            position = len(rows)
            for target, value in zip(targets, flat.values(), strict=True):
                columns[target][position] = value
            rows.append(row)
        limit_shape(len(frames) * BATCH + len(rows), len(names))
        spelled = (
            spell_column(name, values[: len(rows)], kind_of(header.table, name))
            for name, values in columns.items()
            if name
        )
        frames.append(pl.DataFrame([pl.Series("row", rows, pl.Int64), *spelled]))
    if not frames:
        return Cells(pl.DataFrame(schema={"row": pl.Int64}))
    return Cells(pl.concat(frames, how="diagonal"), problems)


def _flatten(record: Mapping[str, Any]) -> Mapping[str, Any]:
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and key.strip().lower() in NESTS:
            flat |= {f"{key.strip()}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


def _parse(data: bytes) -> Any:
    # Python writes a missing number as NaN, which only its own reader accepts.
    return json.loads(data.decode()) if b"NaN" in data else orjson.loads(data)


def _array(data: bytes) -> Iterator[tuple[int, Any]]:
    try:
        return enumerate(_parse(data), 1)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"is not a valid JSON array: see line {getattr(error, 'lineno', 1)}."
        ) from None


def _lines(data: bytes) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            yield number, _parse(line)
        except ValueError, RecursionError:
            if line.strip():
                yield number, None
