"""A person's rules, and the questions that they answer."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from graph.tables import LEAST_CONFIDENCE
from server.habits.rulebook import Subject
from server.schemas.common import Card, Text

Plain = Annotated[Text, Field(pattern=r"^[^\x00-\x1f]*$")]
Wording = Annotated[str, Field(examples=["IF time is Tue 17:30-18:45 THEN outcome is rejected"])]
Source = Literal["rule", "guess", "none"]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RulesQuery(BaseModel):
    subject: Subject | None = Field(None, alias="for")
    deleted: bool = Field(False, description="Also list the learned rules that were deleted")


class NewRule(_Body):
    rule: Wording


class Change(_Body):
    rule: Wording | None = None
    enabled: bool | None = None


class Threshold(_Body):
    confidence: float = Field(ge=LEAST_CONFIDENCE, le=1, strict=True)


class Moment(_Body):
    time: Plain | int | None = Field(None, description="ISO 8601, epoch time, or as in Tue 17:45")
    contact: Plain | None = Field(None, description="As in `calls`, or its number, as in #3")
    location: Plain | None = None
    relationship: Plain | None = None
    direction: Literal["incoming"] | None = Field(None, description="Rules out an outgoing call")
    context: dict[Plain, Plain | bool | float] = Field({}, max_length=100)

    def given(self) -> dict[str, str]:
        named = self.model_dump(include=set(Moment.model_fields) - {"context"}, exclude_none=True)
        return {name: str(value) for name, value in (self.context | named).items()}


class Question(Moment):
    subject: Subject = Field("calls", alias="for")


class Goal(Question):
    activity: Plain = Field(min_length=1, description="An outcome, or an app's id or name")


class AppsQuestion(Moment):
    n: int = Field(5, ge=1, le=100)


class Rule(BaseModel):
    id: str
    rule: str
    attribute: str
    value: str
    confidence: float
    support: float | None = Field(description="`hits` as a share of all their calls or usage")
    hits: int | None = Field(description="Cases that met the conditions and the conclusion")
    cases: int | None = Field(description="Cases that met the conditions")
    origin: Literal["learned", "own"]
    state: Literal["active", "disabled", "deleted"]


class EditedRule(Rule):
    doubts: list[str] = Field(description="What looks misspelt. The rule is stored all the same")


class Rules(BaseModel):
    confidence: float = Field(description="What a habit must reach to become a rule")
    items: list[Rule]
    remarks: dict[str, str] = Field(description="Why `calls` or `usage` has no learned rule")


class Contact(BaseModel):
    contact: str
    calls: int
    first: datetime | None
    last: datetime | None
    relationship: str | None
    circle: str | None


class Contacts(BaseModel):
    items: list[Contact]


class Cited(BaseModel):
    id: str
    rule: str
    activity: str


class Step(BaseModel):
    kind: Literal["given", "fired", "agreed", "lost", "unmatched", "guessed"]
    text: str
    attribute: str
    value: str | None
    confidence: float
    rule: Cited | None


class _Grounds(BaseModel):
    confidence: float
    source: Source
    rule: Cited | None


class Decision(_Grounds):
    activity: str | None
    trace: list[Step]


class LikelyApp(Card, _Grounds):
    pass


class LikelyApps(BaseModel):
    items: list[LikelyApp]


class Way(BaseModel):
    when: list[str] = Field(description="What must hold, beyond what was given")
    confidence: float
    proof: list[Cited] = Field(description="In the order in which the rules would fire")
    unless: list[Cited]


class Ways(BaseModel):
    items: list[Way]


class Stretch(_Grounds):
    day: str
    start: str
    end: str
    activity: str | None
    possible: list[Cited] = Field(description="Rules that would decide, given further facts")


class Timetable(BaseModel):
    items: list[Stretch]
