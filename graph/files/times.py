"""Times as people and programs write them. A value that is no plausible time comes out null."""

import calendar
import re
from contextlib import suppress
from datetime import date

import polars as pl

from graph.files.conventions import Doubt, each, keep, settle

FIRST_YEAR, LAST_YEAR = 1990, 2099
_DAY = 86_400_000
_EPOCH = date(1970, 1, 1)
_FIRST = (date(FIRST_YEAR, 1, 1) - _EPOCH).days * _DAY
_LAST = (date(LAST_YEAR + 1, 1, 1) - _EPOCH).days * _DAY - 1
_SPREADSHEET_EPOCH = (date(1899, 12, 30) - _EPOCH).days * _DAY
_UTC = 9999  # in place of an offset: an instant that says nothing of the local clock
_NAIVE = -9999
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_ZONE = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?: utc| ?[(\[].*[)\]])?")
_PARTS = (
    r"^(?<day>.+?)(?:(?:t|,? +(?:at )?|_)"
    r"(?<clock>[0-9]{1,2}(?::[0-9]{2}){1,2}|[0-9]{6})(?:[.,](?<fraction>[0-9]+))?"
    r" ?(?<half>[ap]\.?m\.?)? ?(?<zone>.*))?$"
)


_SUFFIX = pl.first().str.slice(19).str.strip_chars_start(".0123456789")
_ISO = (
    pl.first()
    .str.strip_suffix(_SUFFIX)
    .str.replace(" ", "T", literal=True)
    .str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="ms", strict=False, cache=False)
)


def times(text: pl.Series, date_order: str | None) -> list[pl.Series]:
    """The columns time, offset and naive.

    Each reader gives milliseconds on the wall clock and a zone, and sees only what is still unread.
    """
    wall, zone = _numeric(text)
    for read in (_iso, lambda rest: _spelled(rest, date_order)):
        if wall.null_count() > text.null_count():
            unread = wall.is_null()
            more, zones = read(keep(text, unread))
            wall, zone = more.zip_with(unread, wall), zones.zip_with(unread, zone)
    offset = keep(zone, (zone != _UTC) & (zone != _NAIVE))
    instant = wall - offset.fill_null(strategy="zero") * 60_000
    instant = keep(instant, _plausible(instant))
    return [
        instant.cast(pl.Datetime("ms", "UTC")).alias("time"),
        offset.cast(pl.Int16).alias("offset"),
        ((zone == _NAIVE) & instant.is_not_null()).alias("naive"),
    ]


def shown_order(text: pl.Series) -> str | None:
    """Whether these times put the day or the month first, if they show it."""
    days = _parts(text.filter(~text.str.contains("^[0-9]{4}")))["day"]
    return settle(map(_days, days.drop_nulls().unique()), set())


def _plausible(ms: pl.Series) -> pl.Series:
    return (ms >= _FIRST) & (ms <= _LAST)


def _numeric(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Spreadsheets' day numbers and epoch values: no two units overlap in the plausible years."""
    number = text.cast(pl.Float64, strict=False)
    if number.null_count() == len(number):
        return number.cast(pl.Int64), number.cast(pl.Int64)
    wall = (number * 86_400).round() * 1000 + _SPREADSHEET_EPOCH
    zone = _plausible(wall).cast(pl.Int64) * (_NAIVE - _UTC) + _UTC
    for per_second in (1, 1e3, 1e6, 1e9):
        # The microsecond makes up for a fraction that binary cannot hold.
        wall = wall.zip_with(_plausible(wall), number * 1000 / per_second + 0.001)
    return keep(wall, _plausible(wall)).cast(pl.Int64), zone


def _iso(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    wall, suffix = text.to_frame().select_seq(wall=_ISO, suffix=_SUFFIX)
    wall, zone = wall.cast(pl.Int64), each(suffix, _zone, pl.Int64())
    return keep(wall, zone.is_not_null() & _plausible(wall)), zone


def _parts(text: pl.Series) -> pl.DataFrame:
    return (
        text.str.to_lowercase()
        .str.replace_all(r"\s+", " ")
        .str.replace(r"^([0-9]{8})([0-9]{6})", "${1}t${2}")
        .str.replace(r"^(\w{3} \w{3} [0-9]+) ([0-9:]+)( \S+)? ([0-9]{4})$", "$1 $4 $2$3")
        .str.extract_groups(_PARTS)
        .struct.unnest()
    )


def _spelled(text: pl.Series, date_order: str | None) -> tuple[pl.Series, pl.Series]:
    """Dates, clocks and zones repeat far more than whole times do, so each is read apart."""
    parts = _parts(text)
    readings = {day: _days(day) for day in parts["day"].drop_nulls().unique()}
    order = date_order or settle(readings.values(), set())

    def read(day: str) -> int | None:
        found = readings[day]
        if not order and len(set(found.values())) > 1:
            months = " or ".join(calendar.month_name[d.month] for d in sorted(found.values()))
            advice = "Pass {date_order=day-first} or month-first."
            raise Doubt(parts["day"] == day, f"could be {months}.", advice)
        chosen = found.get(order) if order else next(iter(found.values()), None)
        return (chosen - _EPOCH).days * _DAY if chosen else None

    clock = parts["clock"].fill_null("0:00") + parts["half"].fill_null("")
    fraction = parts["fraction"].fill_null("").str.pad_end(3, "0").str.head(3).cast(pl.Int64)
    zone = each(parts["zone"].fill_null(""), _zone, pl.Int64())
    wall = each(parts["day"], read, pl.Int64()) + each(clock, _clock, pl.Int64()) + fraction
    serial, zones = _numeric(text.str.replace(",", ".", literal=True))
    return keep(wall, zone.is_not_null()).fill_null(serial), zone.zip_with(serial.is_null(), zones)


def _days(text: str) -> dict[str, date]:
    """The date under each order in which the text is one."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|[年月日]", " ", _WEEKDAY.sub("", text))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    words = re.findall(r"\d+|[a-z]+|[^\s,./-]", text)
    digits = [word for word in words if word.isdecimal() and len(word) <= 4]
    if len(words) != 3 or len(digits) < 2:
        return {}
    if len(digits) == 2:
        name = next(word for word in words if word not in digits)
        months = [str(i) for i, m in enumerate(_MONTHS.split(), 1) if m.startswith(name)]
        day, year = digits[::-1] if len(digits[0]) == 4 else digits
        orders = [(year, months[0], day)] * 2 if months and len(name) > 2 else []
    elif len(digits[0]) == 4:
        orders = [(digits[0], digits[1], digits[2])] * 2
    else:
        orders = [(digits[2], digits[1], digits[0]), (digits[2], digits[0], digits[1])]
    found = {}
    for order, (year, month, day) in zip(("day-first", "month-first"), orders, strict=False):
        century = 0 if len(year) != 2 else 1900 if int(year) >= 70 else 2000
        with suppress(ValueError):
            found[order] = date(century + int(year), int(month), int(day))
    return found


def _clock(text: str) -> int | None:
    hour, minute, second, *_ = (*map(int, re.findall(r"\d\d?", text)), 0)
    if "m" in text:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * ("p" in text)
    valid = (hour < 24 and minute < 60 and second <= 60) or (hour, minute, second) == (24, 0, 0)
    return ((hour * 60 + minute) * 60 + second) * 1000 if valid else None


def _zone(text: str) -> int | None:
    """Minutes east. Abbreviations such as IST and CST name several zones, so they are refused."""
    text = text.strip().lower().replace("−", "-")
    if text in ("", "z", "utc", "gmt"):
        return _UTC if text else _NAIVE
    found = _ZONE.fullmatch(text)
    if not found or int(found[2]) > 14:
        return None
    return (int(found[2]) * 60 + int(found[3] or 0)) * (-1 if found[1] == "-" else 1)
