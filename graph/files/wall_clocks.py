"""The offset between an instant and a phone's own spelling of it, in whatever language.

The text need not be understood: it is enough that just one offset gives its clock and its date.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache

import polars as pl

_DAY = 1440  # in minutes, as are offsets
_WEST, _EAST = -12 * 60, 14 * 60
_EPOCH = date(1970, 1, 1)
_BUDDHIST_ERA = 543
# With dots, the last that fits, since 03.11.14 may be a date.
_CLOCKS = (
    re.compile(r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d))?(?!\d)"),
    re.compile(r"(?<![\d.])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?!\.?\d)(?!.*\d\.\d\d\b)"),
)
_MORNING = re.compile(r"(?i)(?<![^\W\d])(?:a\.?\s?m|ص)\b|上午|午前|오전")
_AFTERNOON = re.compile(r"(?i)(?<![^\W\d])(?:p\.?\s?m|م)\b|下午|午後|오후")


def offsets(times: pl.Series, spellings: pl.Series) -> pl.Series:
    """Minutes east of UTC, or null where the spelling fits no offset or several."""
    hours = spellings.str.extract(r"(?:^|[^0-9])([0-9]{1,2}):[0-9]{2}").cast(pl.Int8)
    counts_to_24 = bool((hours > 12).any())
    pairs = zip(times.dt.epoch("s"), spellings, strict=True)
    return pl.Series([_offset(*pair, counts_to_24) for pair in pairs], dtype=pl.Int16)


def _offset(instant: int, text: str | None, counts_to_24: bool) -> int | None:
    if not text or not (clock := _CLOCKS[0].search(text) or _CLOCKS[1].search(text)):
        return None
    hour, minute = int(clock[1]), int(clock[2])
    if clock[3] and int(clock[3]) != instant % 60:
        return None
    rest = f"{text[: clock.start()]} {text[clock.end() :]}"
    day, utc_minute = divmod(instant // 60, _DAY)
    fitting = [
        offset
        for local_hour in _hours(hour, rest, counts_to_24)
        for days in (-1, 0, 1)
        if _WEST <= (offset := days * _DAY + local_hour * 60 + minute - utc_minute) <= _EAST
        and offset % 15 == 0
        and _is_date(rest, day + days)
    ]
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=4096)
def _hours(hour: int, rest: str, counts_to_24: bool) -> tuple[int, ...]:
    """A word that is not the month may be a language's own for morning or afternoon."""
    if hour > 12:
        return (hour,)
    if _MORNING.search(rest):
        return (hour % 12,)
    if _AFTERNOON.search(rest):
        return (hour % 12 + 12,)
    parts = re.findall(r"\d+|[^\d\s,./\u200e\u200f-]+", rest)
    return (hour,) if counts_to_24 or len(parts) <= 3 else (hour % 12, hour % 12 + 12)


@lru_cache(maxsize=4096)
def _is_date(text: str, day: int) -> bool:
    numbers = sorted(int(digits) for digits in re.findall(r"\d{1,4}", text))
    return numbers in _spellings(_EPOCH + timedelta(days=day))


def _spellings(day: date) -> Iterator[list[int]]:
    for year in (day.year, day.year % 100, day.year + _BUDDHIST_ERA):
        yield sorted((year, day.day))
        yield sorted((year, day.month, day.day))
