"""Apps, their risk and their verdicts."""

from typing import Literal

from pydantic import BaseModel, Field

from server.schemas.common import Card, Grade, Label, Level, Search, Verdict


class AppsQuery(Search):
    only: Literal[Level, "withheld", "lapsed", "uncertain", "judged"] | None = Field(
        None, description="A level, a review queue, or the apps that have a verdict"
    )


class AppSummary(Card):
    id: str
    category_source: Literal["given", "predicted", "none"]
    category_confidence: float | None
    version: str | None
    popularity: float | None
    verdict: Verdict | None
    withheld: Literal["malicious", "unscored", "high_risk", "not_offered"] | None
    permissions_digest: str | None = Field(description="It changes when the permissions do")
    suspicion: float | None = Field(description="The chance that it is malicious, once learned")
    update: str | None = Field(None, description="In a review queue: what updates changed")


class Contribution(BaseModel):
    access: str
    points: float
    reason: str


class Release(BaseModel):
    version: str | None
    version_code: int | None
    target_sdk: int | None
    permissions: list[str] | None
    signer: list[str] = Field(description="Fingerprints of its certificates")
    sha256: list[str] = Field(description="Of its files")
    current: bool
    update: str | None = Field(description="How it differs from the next in the list")


class App(AppSummary):
    """The fields from `description` on are null while the graph cannot be reached."""

    description: str | None = None
    categories: list[str] | None = None
    permissions: list[str] | None = None
    attributes: dict[str, str] | None = None
    contributions: list[Contribution] | None = Field(None, description="Its score's parts")
    anti_features: list[str] | None = None
    versions: list[Release] | None = Field(None, description="Newest first")
    lapsed: bool | None = Field(None, description="Whether an update cost it a benign verdict")
    fault: str | None = Field(None, description="Why its analysis failed")


class Apps(BaseModel):
    items: list[AppSummary]
    total: int


class Access(BaseModel):
    can: str
    grade: Grade
    asking: int = Field(description="How many of the peers can do the same")


class Permission(BaseModel):
    name: str
    description: str
    protection: str
    special: bool = Field(description="Whether it is switched on in the phone's settings")
    grade: Grade
    implied: bool = Field(description="Whether Android adds it unasked")
    max_sdk: int | None
    asking: int = Field(description="How many of the peers have it")


class PermissionReport(BaseModel):
    category: str | None
    peers: int
    items: list[Access]
    permissions: list[Permission]


class Alternative(Card):
    similarity: float = Field(description="The cosine of the two descriptions")
    reasons: list[str]


class Alternatives(BaseModel):
    items: list[Alternative]


class Few(BaseModel):
    n: int = Field(10, ge=1, le=100)


class Correction(BaseModel):
    category: Label | None = Field(description="null leaves it to the classifier")


class Judgement(BaseModel):
    verdict: Literal[Verdict, "none"] | None = Field(description="none or null withdraws one")
