"""Times of the week, on a person's own clock."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import ClassVar

from recommender.rules.conditions import Value

TIME = "time"  # the fact that holds the minute of the week, from Monday 00:00
DAY = 24 * 60
WEEK = 7 * DAY
ALL_WEEK = (1 << WEEK) - 1  # as `During.minutes`
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def minute_of_week(local: datetime) -> int:
    return local.weekday() * DAY + local.hour * 60 + local.minute


def clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


@dataclass(frozen=True, slots=True)
class During:
    """start <= minute of the day < end, on these days (Monday is 0).

    An end beyond 24:00 runs into the next day, so Friday night is one window.
    """

    attribute: ClassVar[str] = TIME
    days: tuple[int, ...]
    start: int = 0
    end: int = DAY

    def holds(self, value: Value | None) -> bool:
        if value is None or isinstance(value, str):
            return False
        day, minute = divmod((value - self.start) % WEEK, DAY)
        return minute < self.end - self.start and day in self.days

    @property
    def minutes(self) -> int:
        """The minutes of the week that it holds for, a bit each."""
        window = (1 << self.end - self.start) - 1
        bits = sum(window << day * DAY + self.start for day in self.days)
        return (bits | bits >> WEEK) & ALL_WEEK

    @property
    def when(self) -> str:
        runs = [
            [DAYS[day] for _, day in run]
            for _, run in groupby(enumerate(self.days), lambda pair: pair[1] - pair[0])
        ]
        days = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
        if (self.start, self.end) == (0, DAY):
            return days
        hours = f"{clock(self.start)}-{clock(self.end if self.end <= DAY else self.end - DAY)}"
        return hours if len(self.days) == len(DAYS) else f"{days} {hours}"

    def __str__(self) -> str:
        return f"{TIME} is {self.when}"


def window(minutes: int) -> During | None:
    """The one condition that holds for just these minutes of the week, if there is one."""
    if minutes in (0, ALL_WEEK):
        return During(tuple(range(len(DAYS)))) if minutes else None
    turns = changes(minutes)
    start = next(turn for turn in turns if minutes >> turn & 1)
    length = min((turn - start) % WEEK for turn in turns if turn != start)
    start %= DAY
    days = tuple(day for day in range(len(DAYS)) if minutes >> day * DAY + start & 1)
    found = During(days, start, start + min(length, DAY))
    return found if found.minutes == minutes else None


def changes(minutes: int) -> list[int]:
    """The minutes of the week at which these begin or end, in order."""
    turns, found = minutes ^ (minutes << 1 | minutes >> WEEK - 1) & ALL_WEEK, []
    while turns:
        found.append((turns & -turns).bit_length() - 1)
        turns &= turns - 1
    return found
