"""Numbers as people write them. A value that is no number comes out null."""

import re
from collections.abc import Callable

import polars as pl

from graph.files.conventions import Doubt, each, keep, settle
from graph.tables import Column, Kind

_SPACES = " '’\u00a0\u202f\u2009"
_THOUSAND = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"


def _reader(point: str, thousands: str) -> Callable[[str], float | None]:
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    form = re.compile(rf"([+-]?(?:{whole}))(?:[{point}](\d*))?([eE][+-]?\d+)?(\+)?", re.ASCII)

    def read(text: str) -> float | None:
        found = form.fullmatch(text.replace("−", "-"))
        # "10,000+" is a store's count of downloads, which has no fraction.
        if not found or (found[4] and found[2]) or not (found[2] or found[1].strip("+-")):
            return None
        return float(f"{re.sub(r'[^\d-]', '', found[1])}.{found[2] or 0}{found[3] or ''}")

    return read


_READERS = {"point": _reader(".", ","), "comma": _reader(",", ".")}


def numbers(text: pl.Series, column: Column, decimal: str | None, regional: bool) -> pl.Series:
    values = text.cast(pl.Float64, strict=False)
    if regional or decimal == "comma" or values.null_count() > text.null_count():
        values = keep(values, ~text.str.contains(_THOUSAND))
        values = values.fill_null(_spelled(text, values, column, decimal, regional))
    low, high = column.bounds
    fits = (values >= low) & (values <= high)
    if column.kind is Kind.COUNT:
        return keep(values, fits & (values % 1 == 0)).cast(pl.Int64)
    return keep(values, fits)


def _spelled(
    text: pl.Series, plain: pl.Series, column: Column, decimal: str | None, regional: bool
) -> pl.Series:
    """The values that need a convention for their marks, such as 1.234,5."""
    rest = keep(text, plain.is_null())
    readings = {
        value: {name: n for name, read in _READERS.items() if (n := read(value)) is not None}
        for value in rest.drop_nulls().unique(maintain_order=True)
    }
    points = text.filter(plain.is_not_null()).str.contains(".", literal=True).any()
    convention = decimal or settle(readings.values(), {"point"} if points else set())

    def read(value: str) -> float | None:
        found = readings[value]
        if not found:
            return _duration(value) if column.name == "seconds" else None
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if convention or ("." in value and not regional):
            return found[convention or "point"]
        if column.kind is Kind.COUNT and ("," in value or not found["point"].is_integer()):
            return max(found.values())
        if max(map(abs, found.values())) > column.bounds[1]:
            return min(found.values(), key=abs)
        either = " or ".join(f"{n:g}" for n in sorted(found.values()))
        raise Doubt(rest == value, f"could be {either}.", "Pass {decimal=point} or comma.")

    return each(rest, read, pl.Float64())


def _duration(text: str) -> float | None:
    found = re.fullmatch(r"(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d+)?)", text)
    return int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3]) if found else None
