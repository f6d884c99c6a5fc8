"""Events, and the tokens that may post them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

MAX_EVENTS = 10_000


class Event(BaseModel):
    """It takes the columns of its table: `app`, `contact`, `location`, `time` and so on."""

    model_config = ConfigDict(extra="allow")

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
    user: StrictStr | StrictInt


class Events(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"events": [{"type": "install", "user": "alice", "app": "org.example"}]}]
        }
    )

    events: list[Event] = Field(max_length=MAX_EVENTS)


class Stored(BaseModel):
    stored: int
    ignored: int = Field(description="Repeats, and events about erased people")


class Lifetime(BaseModel):
    seconds: int = Field(900, ge=1, le=86_400)


class Token(BaseModel):
    token: str
    expires: datetime
