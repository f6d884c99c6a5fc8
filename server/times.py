"""A time in a request."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from graph.errors import InvalidInput


def local_time(text: str, zone: ZoneInfo) -> datetime:
    """By the time's own offset, else on this zone's clock. `Z` says nothing of the clock."""
    try:
        if re.fullmatch(r"[0-9]{9,13}(\.[0-9]+)?", text):
            number = float(text)
            return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, zone)
        # A query string turns an unescaped plus into a space.
        time = datetime.fromisoformat(re.sub(r"(:[0-9.]+) ([0-9:]+)$", r"\1+\2", text.upper()))
        return time.astimezone(zone) if time.tzinfo is UTC and text[-1] in "Zz" else time
    except ValueError, OverflowError:
        raise InvalidInput("time: give ISO 8601, or epoch seconds or milliseconds.") from None
