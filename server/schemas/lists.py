"""Lists of apps, and what narrows them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from graph.app_lists import MAX_APPS
from server.cursors import MAX_DEPTH
from server.schemas.common import Card, Caution, Text

_SEVERAL = "Repeat it, or join them by commas"


class PageQuery(BaseModel):
    n: int = Field(10, ge=1, le=MAX_DEPTH)
    offset: int = Field(0, ge=0, le=MAX_DEPTH)
    cursor: str = Field(
        "",
        max_length=6 * MAX_DEPTH,
        pattern="^[A-Za-z0-9_-]*$",
        description="The last page's `next`",
    )
    order: Literal["balanced", "safest"] = "balanced"
    allow: str = Field("", description=f"List only these apps. {_SEVERAL}")
    deny: str = Field("", description=f"Leave these apps out. {_SEVERAL}")
    allow_list: Text = Field("", description="The name of a stored list. It may be repeated")
    deny_list: Text = Field("", description="The name of a stored list. It may be repeated")
    caution: Caution | None = Field(None, description="In place of the person's own")
    rule_out: str = Field("", description=f"Kinds of access, beside the person's own. {_SEVERAL}")


class ListQuery(PageQuery):
    category: Text = ""
    location: Text = Field("", description="A location's id")
    time: Text = Field("", description="ISO 8601, or epoch seconds or milliseconds")
    diversity: float = Field(0, ge=0, le=1, description="How far to spread the list out")


class LikeQuery(ListQuery):
    like: str = Field("", description=f"Apps that the person has. {_SEVERAL}")


class WhyNotQuery(ListQuery):
    app: str = Field(min_length=1, max_length=256, description="Its id or name")


class Item(Card):
    score: float
    reasons: list[str]
    contributions: dict[str, float] = Field(description="They add up to the score")


class Page(BaseModel):
    id: str = Field(description="Send it back as an event's `recommendation`")
    items: list[Item]
    source: str
    next: str | None


class WhyNot(BaseModel):
    app: str
    name: str
    answer: Literal["listed", "outranked", "owned", "dismissed", "withheld", "filtered", "new"]
    detail: str
    rank: int | None
    item: Item | None


class People(BaseModel):
    items: list[str]
    total: int


class Preferences(BaseModel):
    model_config = ConfigDict(extra="forbid")

    caution: Caution | None = None
    rule_out: list[Text] | None = Field(None, max_length=100, description="Kinds of access")


class AppList(BaseModel):
    apps: list[Annotated[Text, Field(pattern=r"^[^\x00-\x1f]*$")]] = Field(max_length=MAX_APPS)


class AppListSummary(BaseModel):
    name: str
    size: int


class AppLists(BaseModel):
    items: list[AppListSummary]
