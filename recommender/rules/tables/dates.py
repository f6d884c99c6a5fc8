"""ISO dates and times as numbers."""

import re
from datetime import UTC, datetime

import polars as pl

DAY = 86_400
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def seconds(series: pl.Series) -> pl.Series:
    """Since 1970, or null for what is no date. A time with an offset is taken in UTC."""
    words = series.cast(pl.String)
    found = {word: moment(word) for word in words.drop_nulls().unique()}
    return pl.Series(series.name, [found.get(word) for word in words], pl.Float64)


def moment(word: str) -> float | None:
    if not _ISO.fullmatch(word := word.strip()):
        return None
    try:
        read = datetime.fromisoformat(word)
    except ValueError:
        return None
    return (read if read.tzinfo else read.replace(tzinfo=UTC)).timestamp()
