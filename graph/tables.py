"""The tables that Vouch reads and writes, and what each column holds."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Kind(Enum):
    ID = auto()  # text that names a node
    CONTACT = auto()  # an id or a phone number: never repeated in a message
    TEXT = auto()
    LIST = auto()
    PERMISSIONS = auto()  # a list, in which `none` means empty
    CEILINGS = auto()  # a list of PERMISSION=LEVEL
    DIGEST = auto()  # in hexadecimal, with as many digits as the column's bounds allow
    DIGESTS = auto()  # a list of those
    NUMBER = auto()
    COUNT = auto()  # a whole number
    FLAG = auto()
    CHOICE = auto()
    TIME = auto()
    TIMEZONE = auto()


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    required: bool = False
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, 1e12)


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]

    def requiring(self, name: str, required: bool = True) -> Table:
        columns = (replace(c, required=required) if c.name == name else c for c in self.columns)
        return Table(self.name, tuple(columns))


_ID = Column("id", Kind.ID, required=True)
_EVENT_ID = Column("id", Kind.ID)
_USER = Column("user", Kind.ID, required=True)
_APP = Column("app", Kind.ID, required=True)
_NAME = Column("name", Kind.TEXT)
_TIME = Column("time", Kind.TIME)
_COUNT = Column("count", Kind.COUNT)
_SECONDS = Column("seconds", Kind.NUMBER)
_LOCATION = Column("location", Kind.ID)
_DEVICE = Column("device", Kind.ID)
_VERSION = Column("version", Kind.TEXT)
_RECOMMENDATION = Column("recommendation", Kind.ID)
# An export sets this on the row that sums up what retention removed.
_EXPIRED = Column("vouch_expired", Kind.FLAG)

# What belongs to one version of an app.
_OF_A_VERSION = (
    Column("version_code", Kind.COUNT, bounds=(0, 2**53)),
    Column("target_sdk", Kind.COUNT),
    Column("max_sdk", Kind.CEILINGS),
    Column("signer", Kind.DIGESTS, bounds=(32, 64)),
    Column("sha256", Kind.DIGESTS, bounds=(64, 64)),
)
_PERMISSIONS = Column("permissions", Kind.PERMISSIONS)

LEAST_CONFIDENCE = 0.5  # below it, the same conditions could conclude two things
CAUTIONS = ("relaxed", "normal", "strict")
VERDICTS = ("malicious", "benign")
OUTCOMES = ("accepted", "rejected", "missed", "outgoing")
REACTIONS = ("uninstall", "dismiss", "impression", "click")

APPS = Table(
    "apps",
    (
        _ID,
        _NAME,
        Column("category", Kind.LIST),
        Column("description", Kind.TEXT),
        Column("snippets", Kind.TEXT),
        _VERSION,
        _PERMISSIONS,
        Column("popularity", Kind.NUMBER),
        Column("verdict", Kind.CHOICE, choices=VERDICTS),
        Column("icon", Kind.TEXT),
        Column("url", Kind.TEXT),
        Column("offered", Kind.FLAG),
        *_OF_A_VERSION,
        Column("vouch_fault", Kind.TEXT),
    ),
)
VERSIONS = Table(
    "versions", (_APP, _VERSION, _PERMISSIONS, *_OF_A_VERSION, Column("turn", Kind.COUNT))
)
BLOCKLIST = Table(
    "blocklist",
    (
        Column("package", Kind.ID),
        Column("sha256", Kind.DIGEST, bounds=(64, 64)),
        Column("signer", Kind.DIGEST, bounds=(32, 64)),
        Column("label", Kind.TEXT),
        # Declared so that a file which also lists harmless apps is refused.
        Column("verdict", Kind.CHOICE, choices=("malicious",)),
        Column("withdrawn", Kind.FLAG),
        # An export lists here the apps that match and that an administrator has cleared.
        Column("vouch_cleared", Kind.LIST),
    ),
)
USERS = Table(
    "users",
    (
        _ID,
        Column("phone", Kind.CONTACT),
        Column("timezone", Kind.TIMEZONE),
        Column("caution", Kind.CHOICE, choices=CAUTIONS),
        Column("rule_out", Kind.LIST),
        Column("rule_confidence", Kind.NUMBER, bounds=(LEAST_CONFIDENCE, 1)),
    ),
)
LOCATIONS = Table(
    "locations",
    (
        _ID,
        _NAME,
        Column("kind", Kind.TEXT),
        Column("lat", Kind.NUMBER, bounds=(-90, 90)),
        Column("lon", Kind.NUMBER, bounds=(-180, 180)),
    ),
)
INSTALLS = Table("installs", (_USER, _APP, _DEVICE, _VERSION, _TIME, _RECOMMENDATION, _EVENT_ID))
# Each device's last two inventories, as an export writes them. An empty one has a row with no app.
INVENTORIES = Table(
    "inventories",
    (
        _USER,
        _DEVICE,
        Column("app", Kind.ID),
        _VERSION,
        _TIME,
        Column("vouch_latest", Kind.FLAG, required=True),
    ),
)
USAGE = Table(
    "usage",
    (_USER, _APP, _TIME, _COUNT, _SECONDS, _LOCATION, _RECOMMENDATION, _EVENT_ID, _EXPIRED),
)
CALLS = Table(
    "calls",
    (
        _USER,
        Column("contact", Kind.CONTACT, required=True),
        _TIME,
        _COUNT,
        _SECONDS,
        Column("outcome", Kind.CHOICE, choices=OUTCOMES),
        _LOCATION,
        Column("relationship", Kind.TEXT),
        _EVENT_ID,
        _EXPIRED,
    ),
)
VISITS = Table(
    "visits",
    (_USER, Column("location", Kind.ID, required=True), _TIME, _COUNT, _EVENT_ID, _EXPIRED),
)
CONTEXT = Table(
    "context",
    (
        _USER,
        Column("time", Kind.TIME, required=True),
        Column("key", Kind.ID, required=True),
        Column("value", Kind.TEXT, required=True),
        Column("end", Kind.TIME),
        _EVENT_ID,
    ),
)
FEEDBACK = Table(
    "feedback",
    (
        _USER,
        _APP,
        Column("type", Kind.CHOICE, required=True, choices=REACTIONS),
        _TIME,
        _DEVICE,
        _RECOMMENDATION,
        _EVENT_ID,
    ),
)
# The rules that people have written, disabled or deleted, as an export writes them.
RULES = Table(
    "rules",
    (
        _USER,
        Column("rule", Kind.TEXT, required=True),
        Column("state", Kind.CHOICE, required=True, choices=("active", "disabled", "deleted")),
        Column("vouch_rule", Kind.TEXT, required=True),
    ),
)

# In the order in which an import applies them: nodes, then what people did.
TABLES = {
    t.name: t
    for t in (
        *(APPS, VERSIONS, BLOCKLIST, USERS, LOCATIONS),
        *(INSTALLS, INVENTORIES, USAGE, CALLS, VISITS, CONTEXT, FEEDBACK, RULES),
    )
}
