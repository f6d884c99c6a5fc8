"""The shapes of the fleet report's requests and answers, and of a scored file."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from graph.files import as_stored
from server.reports.fleet.views import View
from server.schemas.common import Level, Text, Verdict, Window

Standing = Literal["malicious", "high", "unknown", "allowed", "medium", "low"]
Change = Literal["added", "removed", "updated"]
Name = Annotated[Text, Field(pattern=r"^[^\x00-\x1f]*$"), AfterValidator(as_stored)]


class Whose(BaseModel):
    user: Name | None = None
    device: Name | None = None


class Selection(Whose):
    only: Literal[Standing, "all", ""] | None = Field(
        None, description="Without it, findings and apps are the malicious and high-risk ones"
    )
    search: Text = ""


class TableQuery(Selection, Window):
    pass


class PageQuery(Selection):
    view: View = "apps"


class ExportQuery(Selection):
    format: Literal["csv", "html"] = "csv"
    view: View = Field("findings", description="Of a CSV file. An HTML file has them all")


class CheckQuery(ExportQuery):
    format: Literal["json", "csv", "html"] = "json"  # type: ignore[assignment]


class Noted(BaseModel):
    note: str


class FleetSummary(Noted):
    people: int
    devices: int
    flagged_people: int = Field(description="Those with a malicious or high-risk app")
    flagged_devices: int
    installs: dict[Standing, int]
    changes: dict[Change, int]


class Device(BaseModel):
    user: str
    device: str = Field(description="Empty if none was named")


class Judged(BaseModel):
    app: str
    name: str
    version: str | None
    level: Level
    score: float | None
    reason: str
    verdict: Verdict | None
    exact: bool = Field(description="Whether this very version was scored, or the catalogue's")


class Advised(Judged):
    update_to: str | None = Field(description="The catalogue's version, if that is clear")
    safer: str | None = Field(description="An app of the same purpose")
    safer_name: str | None
    safer_level: Level | None
    safer_score: float | None


class FleetFinding(Advised, Device):
    change: Change | None


class FleetApp(Advised):
    people: int
    devices: int


class FleetDevice(Device):
    apps: int
    malicious: int
    high: int
    unknown: int
    allowed: int
    medium: int
    low: int
    changes: int
    taken: datetime | None = Field(description="The time of its latest inventory")


class FleetChange(Judged, Device):
    change: Change
    before: str | None
    difference: str | None = Field(description="What an update gained, if both versions are known")
    since: datetime | None
    taken: datetime | None


class Table(Noted):
    total: int


class FleetFindings(Table):
    items: list[FleetFinding]


class FleetApps(Table):
    items: list[FleetApp]


class FleetDevices(Table):
    items: list[FleetDevice]


class FleetChanges(Table):
    items: list[FleetChange]


class Checked(Noted):
    summary: FleetSummary
    findings: list[FleetFinding]
    changes: list[FleetChange]


class FileQuery(BaseModel):
    name: str = Field(
        "upload.apk",
        pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*\.(apk|apks|xapk|apkm|APK|APKS|XAPK|APKM)$",
        max_length=255,
        description="The file's name, whose ending tells an APK from a bundle",
    )


class FileRisk(Noted):
    app: str
    name: str | None
    version: str | None
    level: Level
    score: float | None
    reason: str
    suspicion: float | None
    verdict: Verdict | None
    withheld: str | None
    update: str | None = Field(description="What importing it would change")
    permissions: list[str] | None
    signer: list[str]
    sha256: list[str]
    fault: str | None = Field(description="Why its analysis failed")
