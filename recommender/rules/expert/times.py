"""Days and hours, as people write them."""

import re

from recommender.rules.errors import RuleError
from recommender.rules.expert.scanner import Scanner
from recommender.rules.week import DAY, DAYS, WEEK, During

EXAMPLE = "days or hours, such as Mon-Fri, 22:00-07:00 or Tuesday 5pm-6:30pm"

_EVERY_DAY = tuple(range(len(DAYS)))
_GROUPS = {"weekd": _EVERY_DAY[:5], "weeke": _EVERY_DAY[5:], "every": _EVERY_DAY}
_GROUPS["daily"] = _EVERY_DAY
_DAY = r"(?a:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_DAY += r"\b\.?"
_GROUP = r"(?a:week(?:day|end)s?|every ?day|daily)\b"
_TO = r"[-–—−]|(?:to|until|till|through)\b"
_CLOCK = r"(?:[0-9]{1,2}(?:[:.][0-9]{2})?(?:\s*[ap]\.?m\b\.?|(?![\w:.]))|(?a:noon|midnight)\b)"
# After AND, a day's name may begin another condition: `time is Mon AND sun is out`.
_MORE = (
    rf"(?:[,/&]\s*(?:(?:and|or)\s+)?|(?:and|or)\s+)(?!\S+\s+(?:is\b|[<>=]))"
    rf"(?=(?:{_DAY}|{_GROUP})"
    rf"(?:\s*(?:,|(?:{_TO})\s*{_DAY})|\s+(?:[0-9]|(?:and|or|then|from|between|after|before)\s)))"
    rf"|,(?=\s*{_DAY})"
)


def begins(scanner: Scanner) -> bool:
    return bool(
        scanner.peek(rf"(?:(?:on|from|between|after|before)\s+)?(?:{_DAY}|{_GROUP}|{_CLOCK})")
    )


def when(scanner: Scanner) -> During:
    days = _days(scanner)
    if days:
        scanner.take(rf",(?=\s*{_CLOCK})")
    hours = _hours(scanner)
    days = days or _days(scanner)
    if not days and not hours:
        raise scanner.expected(EXAMPLE)
    return During(days or _EVERY_DAY, *hours or (0, DAY))


def parse_moment(text: str) -> int:
    """The minute of the week of one day and time, as in Tue 17:45."""
    scanner = Scanner(text)
    days = _days(scanner)
    scanner.take(r",|at\b")
    minute = _minute(_clock(scanner))
    if len(days) != 1 or scanner.take(".+"):
        raise RuleError("Give one day and one time, as in Tue 17:45.")
    return (days[0] * DAY + minute) % WEEK


def one_side(scanner: Scanner, later: bool) -> During:
    """From a time until midnight, or from midnight until it."""
    return During(_EVERY_DAY, *_open_hours(scanner, later))


def _days(scanner: Scanner) -> tuple[int, ...]:
    scanner.word("on")
    days: set[int] = set()
    while not days or scanner.take(_MORE):
        if group := scanner.take(_GROUP):
            days.update(_GROUPS[group[:5].lower()])
        elif first := scanner.take(_DAY):
            last = scanner.take(_DAY) if scanner.take(rf"(?:{_TO})(?=\s*{_DAY})") else first
            start, end = (DAYS.index(name[:3].title()) for name in (first, last))
            days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
        else:
            break
    return tuple(sorted(days))


def _hours(scanner: Scanner) -> tuple[int, int] | None:
    if side := scanner.word("after|before"):
        return _open_hours(scanner, side == "after")
    lead = scanner.word("from|between")
    if not lead and not scanner.peek("[0-9]|noon|midnight"):
        return None
    place, first = scanner.at, _clock(scanner)
    if not scanner.take(_TO) and not (lead == "between" and scanner.word("and")):
        raise scanner.expected("a dash and the time when it ends, as in 17:30-18:45")
    last = _clock(scanner)
    start, end = _minute(first) % DAY, _minute(last)
    if last.endswith("pm") and first[-1].isdigit() and first[0] != "0" and start + DAY // 2 < end:
        start += DAY // 2  # 5-6:30pm
    if last.isdigit() and 0 < end <= start <= DAY // 2:  # 9-5
        scanner.at = place
        raise scanner.expected("am or pm, or the 24-hour clock, as in 9am-5pm or 09:00-17:00")
    return start, end if end > start else end + DAY


def _open_hours(scanner: Scanner, later: bool) -> tuple[int, int]:
    minute = _minute(_clock(scanner)) % DAY
    return (minute, DAY) if later else (0, minute or DAY)


def _clock(scanner: Scanner) -> str:
    """A time of day that exists, as 5, 17:30 or 5:30pm."""
    place = scanner.at
    text = re.sub(r"\s|\.(?![0-9])", "", scanner.take(_CLOCK).lower()).replace(".", ":")
    text = {"noon": "12pm", "midnight": "12am"}.get(text, text)
    twelve_hours = r"(0?[1-9]|1[0-2])(:[0-5][0-9])?[ap]m"
    if not re.fullmatch(rf"{twelve_hours}|([01]?[0-9]|2[0-3])(:[0-5][0-9])?|24(:00)?", text):
        scanner.at = place
        raise scanner.expected("a time of day, such as 17:30 or 5:30pm")
    return text


def _minute(clock: str) -> int:
    hours, _, minutes = clock.rstrip("apm").partition(":")
    hour = int(hours) % 12 + 12 * clock.endswith("pm") if clock.endswith("m") else int(hours)
    return hour * 60 + int(minutes or 0)
