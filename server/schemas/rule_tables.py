"""Rules from any table."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from server.schemas.common import Text

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 50_000, 200, 500_000

Form = Literal["list", "tree", "network"]
Logic = Literal["deterministic", "probabilistic", "fuzzy"]
Names = Annotated[list[Text], Field(max_length=MAX_COLUMNS)]
Saved = Annotated[dict[str, Any], Field(description="The `saved` of an answer from learning")]


class Rows(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rows: list[dict[str, str | int | float | bool | None]] = Field(
        min_length=1,
        max_length=MAX_ROWS,
        description=f"At most {MAX_COLUMNS} columns and {MAX_CELLS:,} cells. They count from 0.",
    )


class Labelled(Rows):
    target: Text
    ignore: Names = []
    use: Names = Field([], description="Columns to use, though they look like ids")
    categories: Names = Field([], description="Columns whose numbers are categories")
    skip_unlabelled: bool = False


class Learning(Labelled):
    method: Text = "auto"
    folds: int = Field(10, ge=0, le=20, description="For the accuracy; 0 skips it")
    pruning: Literal["none", "pre", "post", "both"] | None = None
    penalty: float | None = Field(None, description="Higher gives fewer and shorter rules")
    logic: Logic | None = None
    support: float | None = None
    confidence: float | None = None
    max_conditions: int | None = None
    n_estimators: int | None = Field(None, description="The size of an ensemble")
    seed: int = Field(0, ge=0, lt=2**32)
    after: Saved | None = None
    form: Form = "list"
    draw: bool = False


class Mining(Labelled):
    support: float = Field(0.05, description="The least share of all rows: 5% is 0.05")
    confidence: float = 0.8
    longest: int = Field(3, le=MAX_COLUMNS)
    support_of: Literal["hits", "cases"] = "hits"


class Applying(Rows):
    saved: Saved
    keep: Names = Field([], description="Columns to return too, each as `input.COLUMN`")


class TableRule(BaseModel):
    rule: str
    prediction: str
    confidence: float
    support: float
    hits: int
    cases: int


class PlacedRule(TableRule):
    member: int
    number: int | None = Field(description="A default has none")
    rank: int | None


class AttributeWeight(BaseModel):
    attribute: str
    weight: float
    rules: int


class RuleStage(BaseModel):
    target: str
    classes: list[str]
    logic: Logic
    rules: list[PlacedRule]
    attributes: list[AttributeWeight]
    text: str = Field(description="The rules, written in the form that was asked for")


class LearnedRules(RuleStage):
    method: str = Field(description="Under `auto`, the one that was chosen")
    accuracy: float | None
    baseline: float | None = Field(description="The share of the commonest class")
    folds: list[float]
    recall: dict[str, float] = Field(description="Of each class, over the folds")
    copies: int = Field(description="Rows that copy another, and were kept in its fold")
    repeats: int = Field(description="Rows that equal another by chance, and count as any other")
    rows: int
    skipped: int
    ignored: list[str]
    why: str | None = Field(description="Why there is no rule but the default")
    earlier: list[RuleStage] = Field(description="The stages of a chain that feed this one")
    drawing: str | None = Field(description="SVG")
    saved: dict[str, Any] = Field(description="What `vouch rules learn --save` writes")


class MinedRules(BaseModel):
    rules: list[TableRule]
    why: str | None = Field(description="Why there are none")
    ignored: list[str]


class RowPrediction(BaseModel):
    model_config = ConfigDict(extra="allow")  # predicted.TARGET, for a chain's earlier stages

    row: int = Field(description="Its position in `rows`, from 0")
    prediction: str
    confidence: float
    rule: str


class RowPredictions(BaseModel):
    items: list[RowPrediction]
    unseen: dict[str, int] = Field(description="By column, the cells whose category is new")
