"""What people did, in a form that can be sent any number of times and count once."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from vouch_client.ids import checked


@dataclass(frozen=True)
class Event:
    """It has its `id` from the start, so the same object never counts twice."""

    type: Literal[
        "usage",
        "install",
        "uninstall",
        "dismiss",
        "impression",
        "click",
        "call",
        "visit",
        "context",
    ]
    user: str
    _: KW_ONLY
    app: str | None = None
    contact: str | None = field(default=None, repr=False)
    location: str | None = None
    time: datetime | None = None
    count: int | None = None
    seconds: float | None = None
    device: str | None = None
    version: str | None = None
    outcome: Literal["accepted", "rejected", "missed", "outgoing"] | None = None
    relationship: str | None = None
    key: str | None = None
    value: str | float | bool | None = None
    end: datetime | None = None
    recommendation: str | None = None
    context: Mapping[str, str] | None = None
    id: str = field(default_factory=lambda: uuid.uuid7().hex)

    def __post_init__(self) -> None:
        checked(self.user)  # or their data could be stored, but never exported or erased
        if not (self.id and str(self.id).strip()):
            raise ValueError("An event's id cannot be blank. Leave it out to get a random one.")


def records(events: Sequence[Event]) -> list[dict[str, Any]]:
    """The events as JSON, each with a time, so that a late attempt does not move it."""
    return [
        {name: value for name, value in vars(event).items() if value is not None}
        | {"time": iso_time(event.time or now), "context": dict(event.context or {})}
        | ({"end": iso_time(event.end)} if event.end else {})
        for event, now in zip(events, _present(events), strict=True)
    ]


def iso_time(time: datetime) -> str:
    """Vouch reads `Z` on the user's own clock, but takes `+00:00` to be their local time."""
    if not isinstance(time, datetime):
        raise TypeError(f"A time is a datetime, not {type(time).__name__}.")
    text = time.isoformat()
    return text.replace("+00:00", "Z") if time.tzname() == "UTC" else text


def _present(events: Sequence[Event]) -> list[datetime]:
    """Now, but a millisecond earlier for each later event that would undo this one.

    Vouch orders an install and a removal by their times alone, which it keeps to the millisecond.
    """
    now = datetime.now(UTC)
    later: dict[tuple[str, str | None], tuple[bool, datetime]] = {}
    times = []
    for event in reversed(events):
        pair, removes = (event.user, event.app), event.type == "uninstall"
        removed, time = later.get(pair, (removes, now))
        time -= timedelta(milliseconds=removes != removed)
        later[pair] = removes, time
        times.append(time)
    return times[::-1]
