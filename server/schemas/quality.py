"""The shapes of an evaluation and of segments."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

Group = Literal["warm", "cold"]


class Estimate(BaseModel):
    """With its 95% confidence interval."""

    value: float
    low: float
    high: float


class Comparison(BaseModel):
    group: Group
    method: str
    people: int
    ndcg: Estimate
    recall: Estimate
    coverage: Estimate
    diversity: Estimate
    risky: Estimate = Field(description="The share of a list that is of medium risk or worse")


class Lead(BaseModel):
    group: Group
    method: str = Field(description="The best baseline")
    lead: Estimate
    verdict: Literal["better", "level", "worse"]


class Gain(BaseModel):
    group: Group
    evidence: Literal["contacts", "places", "context"]
    ndcg_with: float
    ndcg_without: float
    gain: Estimate


class Growth(BaseModel):
    group: Group
    method: str
    share: float
    pairs: int = Field(description="Of a person and an app, that it was trained on")
    ndcg: Estimate


class Evaluation(BaseModel):
    finished: datetime
    comparison: list[Comparison]
    leads: list[Lead]
    gains: list[Gain]
    growth: list[Growth]


class Segment(BaseModel):
    id: str
    name: str
    size: int


class Segments(BaseModel):
    items: list[Segment]
