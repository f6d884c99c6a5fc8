"""One column of trimmed text to its declared kind. A value that does not fit comes out null."""

import re
import zoneinfo
from functools import cache

import polars as pl

from graph.files.conventions import each, keep
from graph.files.numbers import numbers
from graph.files.options import MAX_ID_LENGTH, ReadOptions
from graph.files.times import FIRST_YEAR, LAST_YEAR, times
from graph.tables import Column, Kind

_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
SPACE = " \t\n\r\v\f\u00a0\u2009\u200b\u202f\u3000\ufeff"
# A spreadsheet's rounded number or failed formula: either would make different ids one.
MANGLED = r"^(?:[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+|#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!))$"
_IS_ID = ~pl.first().str.contains(f"{_CONTROL}|{MANGLED}") & (
    pl.first().str.len_chars() <= MAX_ID_LENGTH
)
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "on", "1", "1.0"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "off", "0", "0.0"], False
)
BLANKS = re.split(" ", r"n/a #n/a na <na> nan nat null none nil unknown \N - – — ?".lower())
_PROSE = re.compile(r"(?<![\w.])(?:[A-Za-z]+ +[A-Z]?[a-z]+|[A-Z]?[a-z]+ +[A-Za-z]+)(?![\w.])")
_PLACEHOLDER = r"\$\{\w++\}"  # as in ${applicationId}.permission.C2D_MESSAGE
_WORD = re.compile(rf"""(?:{_PLACEHOLDER}|[^\s\u200b\ufeff|,;\[\](){{}}'"])+""")
_BULLETS = frozenset("&+/*•")
_PART = rf"(?:{_PLACEHOLDER}|[\w.$-])++"
# Only a name with a package before it may hold : / or @, and none has markup at either end.
_PERMISSION = re.compile(rf"(?!-|_.*_$)(?:{_PART}|(?=[^:/@]*\.){_PART}(?:[:/@]{_PART})++)(?<![.-])")
_DTYPES: dict[Kind, pl.DataType] = {
    Kind.LIST: pl.List(pl.String),
    Kind.PERMISSIONS: pl.List(pl.String),
    Kind.CEILINGS: pl.List(pl.String),
    Kind.DIGESTS: pl.List(pl.String),
    Kind.NUMBER: pl.Float64(),
    Kind.COUNT: pl.Int64(),
    Kind.FLAG: pl.Boolean(),
}


def schema(column: Column) -> dict[str, pl.DataType]:
    if column.kind is Kind.TIME:
        own = "" if column.name == "time" else f"{column.name}_"
        parts = {f"{own}offset": pl.Int16(), f"{own}naive": pl.Boolean()}
        return {column.name: pl.Datetime("ms", "UTC"), **parts}
    return {column.name: _DTYPES.get(column.kind, pl.String())}


def convert(
    text: pl.Series, column: Column, options: ReadOptions, regional: bool
) -> list[pl.Series]:
    """The columns of `schema`."""
    match column.kind:
        case Kind.TIME:
            parts = zip(times(text, options.date_order), schema(column), strict=True)
            return [part.alias(name) for part, name in parts]
        case Kind.NUMBER | Kind.COUNT:
            values = numbers(text, column, options.decimal, regional)
        case Kind.ID | Kind.CONTACT:
            values = keep(text, text.to_frame().select_seq(_IS_ID).to_series())
        case Kind.TEXT:
            values = text
        case Kind.LIST | Kind.PERMISSIONS | Kind.CEILINGS:
            parse = {Kind.LIST: _items, Kind.PERMISSIONS: _permissions, Kind.CEILINGS: _ceilings}
            values = each(text, parse[column.kind], pl.String()).str.extract_all(r"[^|]+")
        case Kind.DIGEST:
            values = _digests(text, column, "^{0}$")
        case Kind.DIGESTS:
            values = _digests(text, column, r"^\|*{0}(?:\|+{0})*\|*$").str.extract_all(r"[^|]+")
        case Kind.FLAG:
            values = each(text, lambda value: _FLAGS.get(value.lower()), pl.Boolean())
        case Kind.CHOICE:
            choices = {choice: choice for choice in column.choices}
            choices |= {"incoming": "accepted"} if "accepted" in choices else {}
            values = each(text, lambda value: choices.get(value.lower()), pl.String())
        case Kind.TIMEZONE:
            values = each(text, lambda value: _zones().get(value.lower()), pl.String())
    return [values.alias(column.name)]


def complaint(column: Column) -> str:
    """What to say of a value that does not fit."""
    low, high = column.bounds
    digest = "SHA-256" + ", SHA-1 or MD5" * (low < high)
    name = f"at most {MAX_ID_LENGTH} characters on one line, with no control characters"
    return {
        Kind.TIME: f"is not a time from {FIRST_YEAR} to {LAST_YEAR}, such as 2026-03-04T09:30Z.",
        Kind.NUMBER: f"is not a number from {low:,.15g} to {high:,.15g}.",
        Kind.COUNT: f"is not a whole number from {low:,.0f} to {high:,.0f}.",
        Kind.FLAG: "is not true or false.",
        Kind.CHOICE: f"is not one of {', '.join(column.choices)}.",
        Kind.TIMEZONE: "is not an IANA time zone, such as Europe/Paris.",
        Kind.CEILINGS: "must be items such as READ_EXTERNAL_STORAGE=32, separated by |.",
        Kind.DIGEST: f"is not a {digest} digest in hexadecimal.",
        Kind.DIGESTS: f"must be {digest} digests in hexadecimal, separated by |.",
        Kind.LIST: f"must be items separated by |, each {name}.",
        Kind.PERMISSIONS: f"must be none, or names such as SEND_SMS separated by |, each {name}.",
    }.get(column.kind, f"must be {name}, and not a spreadsheet's error or rounded number.")


def _digests(text: pl.Series, column: Column, pattern: str) -> pl.Series:
    """In lower case and without colons. In `pattern`, {0} stands for one digest."""
    lengths = (n for n in (32, 40, 64) if column.bounds[0] <= n <= column.bounds[1])
    one = "|".join(f"[0-9a-f]{{{length}}}" for length in lengths)
    digits = text.str.to_lowercase().str.replace_all(r"[:\s]", "")
    return keep(digits, digits.str.contains(pattern.format(f"(?:{one})")))


def _items(text: str) -> str | None:
    items = dict.fromkeys(filter(None, (item.strip(SPACE) for item in text.split("|"))))
    joined = "|".join(items)
    fits = items and not re.search(_CONTROL, joined) and max(map(len, items)) <= MAX_ID_LENGTH
    return joined if fits else None


def _permissions(text: str) -> str | None:
    if _PROSE.search(text):  # its words would pass for harmless permissions
        return None
    names = {permission_name(word) for word in _words(text)}
    # Only `none` may mean "asks for nothing": that makes an app look safe.
    if names == {"NONE"} or text == "[]":
        return ""
    given = sorted(name for name in names if name.lower() not in BLANKS)
    # READ_SMS** would pass for an unknown permission, which weighs little.
    return _items("|".join(given)) if all(map(is_permission, given)) else None


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word not in _BULLETS]


def misnamed(text: str) -> str | None:
    """The first word in a list of permissions that can be no permission's name."""
    words = (word for word in _words(text) if word.lower() not in BLANKS)
    return next((word for word in words if not is_permission(permission_name(word))), None)


def is_permission(name: str) -> bool:
    return bool(_PERMISSION.fullmatch(name))


def _ceilings(text: str) -> str | None:
    pairs = [re.fullmatch(r" *([^\s=]+) *= *([1-9][0-9]{0,9}) *", item) for item in text.split("|")]
    found = sorted((permission_name(pair[1]), int(pair[2])) for pair in pairs if pair)
    items = (f"{name}={level}" for name, level in dict(found).items())
    fits = all(pairs) and all(is_permission(name) for name, _ in found)
    return _items("|".join(items)) if fits else None


def permission_name(name: str) -> str:
    name = re.sub(r"(?i)^(android\.permission\.)+", "", name)
    return name if "." in name else name.upper()


@cache
def _zones() -> dict[str, str]:
    return {
        name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}
    }
