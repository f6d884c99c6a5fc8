"""The shapes of requests and answers."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, StrictStr

from graph.app_lists import MAX_APPS
from graph.files import as_stored
from server.cursors import MAX_DEPTH

MAX_EVENTS = 10_000
_SEVERAL = "Repeat it, or join them by commas"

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


class AppsQuery(Search):
    only: Literal[Level, "withheld", "lapsed", "uncertain", "judged"] | None = Field(
        None, description="A level, a review queue, or the apps that have a verdict"
    )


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


class Event(BaseModel):
    """It takes the columns of its table: `app`, `contact`, `location`, `time` and so on."""

    model_config = ConfigDict(extra="allow")

    type: Literal[
        "usage", "install", "uninstall", "dismiss", "impression", "click", "call", "visit"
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


class Training(BaseModel):
    force: bool = Field(False, description="Publish the model even if it is clearly worse")


class Job(BaseModel):
    id: str
    run: str
    name: str
    state: Literal["queued", "running", "succeeded", "failed"]
    attempts: int
    worker: str | None
    queued: datetime
    started: datetime | None
    finished: datetime | None
    detail: str | None


class Jobs(BaseModel):
    items: list[Job]


class Snapshot(BaseModel):
    id: str
    position: int
    published: datetime
    current: bool
    damaged: bool


class Snapshots(BaseModel):
    items: list[Snapshot]


class KeyRequest(BaseModel):
    role: Role
    name: Text = ""


class Key(KeyRequest):
    id: str
    created: datetime


class NewKey(Key):
    key: str = Field(description="Shown only this once")


class Keys(BaseModel):
    items: list[Key]


class AuditEntry(BaseModel):
    id: int
    time: datetime
    actor: str
    action: str
    subject: str
    detail: str | None


class Audit(BaseModel):
    items: list[AuditEntry]


class Cypher(BaseModel):
    query: str
    parameters: dict[str, Any] | None = None


class Answer(BaseModel):
    columns: list[str]
    rows: list[list[Any]]


class Health(BaseModel):
    status: Literal["ok"]
    snapshot: str | None = None


class Finding(BaseModel):
    check: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str


class Findings(BaseModel):
    items: list[Finding]


class ImportQuery(BaseModel):
    name: str = Field(
        pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*$",
        max_length=255,
        description="The file's name, which tells its table and format",
        examples=["usage.csv"],
    )
    table: Text | None = None
    sheet: Text | None = None
    map: Text | None = Field(None, description="FILE_COLUMN=TABLE_COLUMN; may be repeated")
    replace: bool = False
    skip_bad_rows: bool = False
    dry_run: bool = Field(False, description="Check the file, and change nothing")
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str = Field("utf-8", pattern=r"^[A-Za-z0-9_-]{1,40}$")


class Imported(BaseModel):
    rows: int
    ignored: int = Field(description="Of those: repeats, and rows about erased people")
    skipped: list[str]
