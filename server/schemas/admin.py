"""Jobs, models, keys, queries, health and imports."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from server.schemas.common import (
    Role,
    Text,
)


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
