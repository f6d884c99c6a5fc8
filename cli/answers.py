"""Cypher's parameters and answers on the command line."""

from typing import Any

import orjson
import polars as pl

from cli.output import show, show_json
from graph.cypher import Answer


def parameter(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def show_answer(answer: Answer, format: str) -> None:
    if format == "json":
        show_json([dict(zip(answer.columns, row, strict=True)) for row in answer.rows])
    else:
        cells = {name: [row[at] for row in answer.rows] for at, name in enumerate(answer.columns)}
        show(pl.DataFrame([_column(name, values) for name, values in cells.items()]), format)


def _column(name: str, values: list[Any]) -> pl.Series:
    if {type(value) for value in values if value is not None} in ({int}, {float}):
        return pl.Series(name, values)
    return pl.Series(name, [_text(value) for value in values], pl.String)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return "|".join(_text(item) or "" for item in value)
    return orjson.dumps(value).decode()
