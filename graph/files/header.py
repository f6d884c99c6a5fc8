"""Which of a file's columns is which of the table's."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from graph.errors import InvalidInput, OptionNeeded
from graph.files.options import MAX_ID_LENGTH, limit, limit_shape
from graph.files.quoting import quoted
from graph.tables import CONTEXT, Kind, Table

EXTRA = "="  # starts the name of an undeclared column, so that it collides with no other
# Columns that `time` is made from: a date beside a clock, and a time whose header says UTC.
DATE, UTC_TIME, UTC_END = "~date", "~utc", "~utc end"
NESTS = ("context", "attributes")
TITLE_ROWS = 50

_APP = "app appid package packagename packageid applicationid application bundleid"
_USER = "user userid username uid"
_LOCATION = "location locationid place placeid"
_TIME = "timestamp datetime eventtime starttime ts timestampms"
# Keyed by column, or by table and column; the likeliest comes first.
_SYNONYMS = {
    "apps.id": _APP,
    "apps.name": "appname title",
    "users.id": _USER,
    "locations.id": _LOCATION,
    "locations.name": "locationname placename",
    "locations.kind": "type",
    "calls.user": f"{_USER} caller",
    "context.time": f"{_TIME} start date",
    "context.key": "sensor",
    "context.end": "endtime endtimestamp until",
    "blocklist.package": "packagename packageid appid applicationid bundleid id app",
    "blocklist.sha256": "hash sha256hash filehash apkhash",
    "blocklist.signer": "certificate cert certificatesha256 certificatesha1 certsha256 certsha1",
    "blocklist.label": "family threat name app",
    "id": "eventid",
    "user": _USER,
    "app": _APP,
    "location": _LOCATION,
    "contact": "contactid callee phonenumber phone number",
    "phone": "phonenumber telephone mobile",
    "time": f"{_TIME} date",
    "count": "counts cnt",
    "seconds": "secs durationseconds durationsecs durationsec durations duration",
    "category": "categories genre genres",
    "permissions": "permission",
    "popularity": "downloads installs",
    "device": "deviceid",
    "version": "versionname appversion",
    "target_sdk": "targetsdkversion",
    "rule_out": "ruledout",
    "recommendation": "recommendationid",
    "timezone": "tz",
    "lat": "latitude",
    "lon": "longitude lng long",
}
_UTC_KEYS = ("timeutc", "timestamputc", "datetimeutc")
_UTC_ENDS = ("endutc", "endtimeutc")
NAMELESS = re.compile(r"|unnamed: \d+|__index_level_\d+__")


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name[:MAX_ID_LENGTH].casefold())


def _extra(name: str) -> str | None:
    key = name.strip().lower()
    if NAMELESS.fullmatch(key):
        return None
    nest, _, inner = key.partition(".")
    key = inner.strip() if nest in NESTS and inner else key
    return EXTRA + key.replace("=", "_").replace("\0", "_").encode(errors="replace").decode()


@dataclass(frozen=True)
class Header:
    """Matches names to one table, and notes in `used` the renamings that found a column."""

    table: Table
    rename: Mapping[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    matched: dict[str, dict[str, str | None]] | None = None

    def match(self, names: Sequence[str]) -> list[str | None]:
        """For each name: a declared column, EXTRA and a key, or None if it is nameless."""
        targets, used = self._match(names)
        limit(max(map(len, names), default=0), MAX_ID_LENGTH, "characters in a column's name")
        self.used.update(used)
        if self.matched is not None:
            self.matched.setdefault(self.table.name, {}).update(zip(names, targets, strict=True))
        return targets

    def score(self, names: Sequence[str]) -> tuple[bool, int]:
        """Whether these cells name every required column, and how many columns they name."""
        targets = self._match(names)[0]
        return not self._missing(targets), sum(c.name in targets for c in self.table.columns)

    def find(self, rows: Sequence[Sequence[str]]) -> int:
        """The position of the header among a file's first rows, past any title."""
        scores = [self.score(row) for row in rows]
        if any(named for _, named in scores):
            return scores.index(max(scores))
        return max(range(len(rows)), key=lambda i: sum(map(bool, rows[i])))

    def columns(self, names: Sequence[str]) -> list[str | None]:
        """`match` for a whole file, which must have each required column, and none twice."""
        targets = self.match(names)
        self.require(targets, names)
        if twice := repeated(targets):
            raise InvalidInput(f"has two columns for {twice}. Remove or rename one.")
        return targets

    def require(self, targets: Collection[str | None], names: Collection[str]) -> None:
        if not (missing := self._missing(targets)):
            return
        found = "Its columns are " + ", ".join([q for n in names if (q := quoted(n.strip()))][:30])
        # Without a header, the first row is data and may hold somebody's number.
        private = any(c.kind is Kind.CONTACT for c in self.table.columns)
        if private and not any(c.name in targets for c in self.table.columns):
            found = "No row looks like a header"
        raise OptionNeeded(
            f"has no {' or '.join(missing)} column, which {self.table.name} needs. {found}.",
            f"If it goes by another name, pass {{map=FILE_COLUMN={missing[0]}}}.",
        )

    def _missing(self, targets: Collection[str | None]) -> list[str]:
        given = {*targets, "time"} if UTC_TIME in targets else targets
        return [c.name for c in self.table.columns if c.required and c.name not in given]

    def _match(self, names: Sequence[str]) -> tuple[list[str | None], set[str]]:
        limit_shape(0, len(names))
        keys = [_key(name) for name in names]
        plain = self._recognise(keys)
        renamed, used = self._renamings(keys, plain)
        chosen = {_key(new) for new in renamed.values()}
        # A column that --map displaces is kept as an undeclared one.
        final = [_key(renamed[k]) if k in renamed else "" if k in chosen else k for k in keys]
        declared = self._recognise(final) if renamed else plain
        return [
            declared.get(new) or _extra(renamed.get(old, name))
            for name, old, new in zip(names, keys, final, strict=True)
        ], used

    def _recognise(self, keys: Sequence[str]) -> dict[str, str]:
        found = {}
        for name in (column.name for column in self.table.columns):
            synonyms = _SYNONYMS.get(f"{self.table.name}.{name}") or _SYNONYMS.get(name, "")
            for key in (name.replace("_", ""), *synonyms.split()):
                if key in keys and key not in found:
                    found[key] = name
                    break
        if any(column.name == "time" for column in self.table.columns):
            clock = next((key for key, name in found.items() if name == "time"), "date")
            if clock == "date" and (utc := [key for key in _UTC_KEYS if key in keys]):
                found |= {utc[0]: UTC_TIME, "date": DATE}
            elif clock != "date":
                found["date"] = DATE
        if self.table.name == CONTEXT.name and "end" not in found.values():
            found |= dict.fromkeys([key for key in _UTC_ENDS if key in keys][:1], UTC_END)
        return found

    def _renamings(
        self, keys: Sequence[str], plain: Mapping[str, str]
    ) -> tuple[dict[str, str], set[str]]:
        """The pairs of --map that make sense for this file: one list serves a whole folder."""
        renamed: dict[str, str] = {}
        used: set[str] = set()
        if not self.rename:
            return renamed, used
        declared = {_key(c.name) for c in self.table.columns}
        needed = set(self._missing(())) - {_key(new) for new in self.rename.values()}
        for left, right in self.rename.items():
            old, new = _key(left), _key(right)
            if (
                old in keys
                and plain.get(old) not in needed
                and (new in declared or old not in declared or right.partition(".")[0] in NESTS)
            ):
                renamed[old] = right
            elif old not in keys or plain.get(old) != new:
                continue
            used.add(left)
        return renamed, used


def repeated(targets: Sequence[str | None]) -> str | None:
    """A column that two names both mean, quoted for a message."""
    twice = (name for name, count in Counter(targets).items() if name and count > 1)
    return next((label(name) for name in twice), None)


def label(target: str) -> str:
    return quoted(target[target.startswith((EXTRA, "~")) :]) or "a field"
