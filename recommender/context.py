"""The parts of the day and week that habits follow, the same in training and in a request."""

from bisect import bisect_right
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

LOCATION = "location"

_STARTS = (0, 5, 12, 17, 22)
_DAYPARTS = ("night", "morning", "afternoon", "evening", "night")
_BY_HOUR = {hour: _DAYPARTS[bisect_right(_STARTS, hour) - 1] for hour in range(24)}
_BY_WEEKDAY = {day: "weekday" if day <= 5 else "weekend" for day in range(1, 8)}


def clock_columns(local: pl.Expr) -> list[pl.Expr]:
    """The text columns `daypart` and `day` of a naive local time; null where it is null."""
    return [
        local.dt.hour().replace_strict(_BY_HOUR).alias("daypart"),
        local.dt.weekday().replace_strict(_BY_WEEKDAY).alias("day"),
    ]


def clock_context(local: datetime) -> dict[str, str]:
    """What `clock_columns` gives, for one time."""
    return {"daypart": _BY_HOUR[local.hour], "day": _BY_WEEKDAY[local.isoweekday()]}


def normal_value(key: str, value: str) -> str:
    """A location is an id, so its letter case counts. That of other values does not."""
    return value if key == LOCATION else value.casefold()
