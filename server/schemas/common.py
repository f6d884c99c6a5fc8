"""What the shapes of several resources share."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from graph.files import as_stored

Level = Literal["low", "medium", "high", "unknown", "malicious"]
Verdict = Literal["malicious", "benign"]
Grade = Literal["grave", "serious", "moderate", "everyday"]
Role = Literal["admin", "service", "researcher"]
Caution = Literal["relaxed", "normal", "strict"]
Text = Annotated[str, Field(max_length=256)]
Label = Annotated[Text, Field(pattern=r"^[^|\x00-\x1f]+$"), AfterValidator(as_stored)]


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str


class Window(BaseModel):
    n: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class Search(Window):
    search: Text = ""


class Risk(BaseModel):
    level: Level
    score: float | None
    reason: str


class Card(BaseModel):
    app: str
    name: str
    category: str | None
    icon: str | None
    url: str | None
    risk: Risk
