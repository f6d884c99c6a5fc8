"""The server's answers. Fields and values that a later server adds do no harm."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from vouch_client.errors import VouchError


@dataclass(frozen=True)
class Risk:
    level: str
    score: float | None
    reason: str


@dataclass(frozen=True)
class Card:
    app: str
    name: str
    category: str | None
    icon: str | None
    url: str | None
    risk: Risk


@dataclass(frozen=True)
class Item(Card):
    score: float
    reasons: tuple[str, ...]
    contributions: Mapping[str, float] = field(hash=False)


@dataclass(frozen=True)
class Page:
    """`id` is an event's `recommendation`, and `next` the following page's `cursor`."""

    id: str
    items: tuple[Item, ...]
    source: str
    next: str | None


@dataclass(frozen=True)
class Contribution:
    """A part of an app's risk score."""

    access: str
    points: float
    reason: str


@dataclass(frozen=True)
class Release:
    version: str | None
    version_code: int | None
    target_sdk: int | None
    permissions: tuple[str, ...] | None
    signer: tuple[str, ...]
    sha256: tuple[str, ...]
    current: bool
    update: str | None


@dataclass(frozen=True)
class App(Card):
    """The fields from `description` on are `None` while the server cannot reach its graph."""

    category_source: str
    category_confidence: float | None
    version: str | None
    popularity: float | None
    verdict: str | None
    withheld: str | None
    permissions_digest: str | None
    suspicion: float | None = field(default=None, kw_only=True)
    update: str | None = field(default=None, kw_only=True)
    description: str | None = None
    categories: tuple[str, ...] | None = None
    permissions: tuple[str, ...] | None = None
    attributes: Mapping[str, str] | None = field(default=None, hash=False)
    contributions: tuple[Contribution, ...] | None = None
    anti_features: tuple[str, ...] | None = None
    versions: tuple[Release, ...] | None = None
    lapsed: bool | None = None
    fault: str | None = None


@dataclass(frozen=True)
class Stored:
    """`ignored` counts events about erased people, and repeats, such as those of a retry."""

    stored: int
    ignored: int


@dataclass(frozen=True)
class Token:
    token: str = field(repr=False)
    expires: datetime


@dataclass(frozen=True)
class Job:
    id: str
    run: str
    name: str
    state: str
    attempts: int
    worker: str | None
    queued: datetime
    started: datetime | None
    finished: datetime | None
    detail: str | None


@dataclass(frozen=True)
class Jobs:
    items: tuple[Job, ...]


@dataclass(frozen=True)
class Answer:
    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def parse[Result](shape: type[Result], data: Any) -> Result:
    try:
        result: Result = _converted(shape, data)
    except (TypeError, ValueError) as error:
        raise VouchError(f"The answer is not a {shape.__name__}: {error}.") from None
    return result


_hints = cache(get_type_hints)


def _converted(hint: Any, value: Any) -> Any:
    if type(None) in get_args(hint):
        return None if value is None else _converted(get_args(hint)[0], value)
    if get_origin(hint) is tuple:
        return tuple(_converted(get_args(hint)[0], item) for item in value)
    if hint is datetime:
        return datetime.fromisoformat(value)
    if isinstance(hint, type) and is_dataclass(hint):
        known = _hints(hint)
        return hint(**{k: _converted(known[k], value[k]) for k in known if k in value})
    return value
