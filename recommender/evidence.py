"""What is known about people, apps and places, as the learners receive it."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

_PAIR = {"user": pl.String, "app": pl.String}
_TOTALS = {"count": pl.Int64, "seconds": pl.Float64}

SCHEMAS: dict[str, dict[str, Any]] = {
    "users": {"id": pl.String},
    "apps": {
        "id": pl.String,
        "name": pl.String,
        "categories": pl.List(pl.String),
        "popularity": pl.Float64,
        "offered": pl.Boolean,
    },
    "texts": dict.fromkeys(("id", "description", "snippets"), pl.String),
    "usage": _PAIR | _TOTALS | {"first": pl.Datetime},
    "installs": _PAIR | {"time": pl.Datetime},
    "hidden": _PAIR,
    "dismissed": _PAIR | {"time": pl.Datetime},
    "ignored": _PAIR | {"count": pl.Int64},
    "calls": {"user": pl.String, "contact": pl.String} | _TOTALS,
    "visits": {"user": pl.String, "location": pl.String, "count": pl.Int64},
    "locations": {
        "id": pl.String,
        "name": pl.String,
        "kind": pl.String,
        "lat": pl.Float64,
        "lon": pl.Float64,
    },
    "contexts": _PAIR | {"key": pl.String, "value": pl.String, "count": pl.Int64},
}


@dataclass(frozen=True)
class Evidence:
    """Frames with the columns of `SCHEMAS`. Rows come in any order, and any frame may be empty."""

    users: pl.DataFrame
    apps: pl.DataFrame  # `popularity` is the catalogue's own download figure
    texts: pl.DataFrame  # what describes an app, beside its name
    usage: pl.DataFrame  # one row per pair; `seconds` is 0 when unknown
    installs: pl.DataFrame  # one row per pair
    hidden: pl.DataFrame  # what each person has or dismissed, never to be listed
    dismissed: pl.DataFrame
    ignored: pl.DataFrame  # how often the app was shown to the person, to no effect
    calls: pl.DataFrame  # one row per directed pair; `contact` is a user's id
    visits: pl.DataFrame
    locations: pl.DataFrame
    contexts: pl.DataFrame  # how often the pair was used while `key` had `value`

    @classmethod
    def of(cls, **frames: pl.DataFrame) -> Self:
        """Evidence in which the frames that are not given are empty."""
        empty = {name: pl.DataFrame(schema=schema) for name, schema in SCHEMAS.items()}
        return cls(**empty | frames)
