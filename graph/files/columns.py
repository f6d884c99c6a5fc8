"""Columns of text that no table declares, read as numbers or as categories."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import polars as pl

from graph.errors import InvalidInput, OptionNeeded
from graph.files.conventions import Doubt, keep
from graph.files.numbers import numbers
from graph.files.quoting import quoted
from graph.files.reading import BOOLEANS, as_stored
from graph.files.values import BLANKS
from graph.tables import Column, Kind

# Not "none", "unknown" or "-", which are real categories; among numbers, those are missing too.
MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N")
_NUMBER = Column("", Kind.NUMBER, bounds=(-1e300, 1e300))
_MANY = 10  # distinct numbers, among which a rare word is a slip and not one more category
_TOTAL = re.compile(r"((grand |sub)?tota(ls?|le|al)|sum(me|a)?|gesamt(summe)?|somme):?", re.I)
_TRIMMINGS = r"[()%$€£¥]|-$"


def name_key(name: str) -> str:
    """The same for names that differ only in letter case and in what parts their words."""
    return re.sub(r"[\s_-]+", "", as_stored(name).casefold())


@dataclass(frozen=True)
class TextTable:
    name: str
    rows: pl.Series  # their numbers in the file
    columns: Mapping[str, pl.Series]
    decimal: str | None
    regional: bool

    def find(self, name: str) -> str | None:
        """The column that has this name, or else the only one that nearly has."""
        if name in self.columns:
            return name
        alike = [column for column in self.columns if name_key(column) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    def require(self, name: str, others: Collection[str] = ()) -> str:
        """A column that answers to one of the `others` is never offered as the one meant."""
        if (found := self.find(name)) is not None:
            return found
        listed = ", ".join(filter(None, map(quoted, [*self.columns][:40])))
        hint = f"Its columns are {listed}." if listed else "It has none."
        taken = set(map(self.find, others))
        free = {name_key(column): column for column in self.columns if column not in taken}
        if close := get_close_matches(name_key(name), free, 1):
            hint = f"Is it {quoted(free[close[0]])}?"
        raise InvalidInput(f'{self.name} has no column "{name[:256]}". {hint}')

    def where(self, chosen: pl.Series) -> TextTable:
        columns = {name: column.filter(chosen) for name, column in self.columns.items()}
        return TextTable(self.name, self.rows.filter(chosen), columns, self.decimal, self.regional)

    def categories(self, name: str) -> pl.Series:
        """Spelled alike whatever saved them: 3.0 as 3, and TRUE as true."""
        text = self.columns[name].str.replace(r"^(-?[0-9]+)[.,]0$", "$1").replace(BOOLEANS)
        text = text.str.replace_all("[\u00a0\u202f]", " ")
        if self.regional:  # 0,5 from a CSV file and 0.1250 from a workbook
            text = text.str.replace(r"^(-?[0-9]+),([0-9]{1,2})$", "$1.$2")
            text = text.str.replace(r"^(-?[0-9]+\.[0-9]{2}[1-9])0$", "$1")
        return keep(text, ~text.is_in(MISSING)).alias(name)

    def numbers(self, name: str, advice: str = "Correct it, or leave it empty.") -> pl.Series:
        """The advice may name options, as `OptionNeeded` takes them."""
        text = self._filled(name)
        try:
            values = numbers(text, _NUMBER, self.decimal, self.regional)
        except Doubt as doubt:
            fault = self.fault(name, doubt.where, doubt.cause)
            raise OptionNeeded(str(fault), doubt.advice) from None
        if (wrong := values.is_null() & text.is_not_null()).any():
            raise OptionNeeded(str(self.fault(name, wrong, "is not a number.")), advice)
        return values.alias(name)

    def is_numeric(self, name: str) -> bool:
        """Whether its values are all numbers, or so nearly all that the rest must be slips."""
        distinct = self._filled(name).drop_nulls().unique()
        bare = distinct.str.normalize("NFKC").str.replace_all(_TRIMMINGS, "").str.strip_chars()
        plain, trimmed = (
            numbers(text, _NUMBER, "point", False).count() for text in (distinct, bare)
        )
        return plain == len(distinct) > 0 or trimmed >= max(_MANY, 0.8 * len(distinct))

    def refuse_totals(self) -> None:
        """A spreadsheet's closing sums would pass for one more case, with a class of its own."""
        if len(self.rows) < 3:
            return
        filled = {name: text for name, text in self.columns.items() if text[-1]}
        words = [name for name, text in filled.items() if re.search(r"[^\d\s.,%$€£+-]", text[-1])]
        if len(words) > 1 or not all(_TOTAL.fullmatch(filled[name][-1]) for name in words):
            return
        if words:
            labels = filled[words[0]].str.to_lowercase()
            total = (labels == labels[-1]).sum() == 1
        else:  # with no label, only the sums themselves and a gap can tell
            total = 0 < len(filled) < len(self.columns) and all(map(self._ends_in_sum, filled))
        if total:
            raise InvalidInput(f"{self.name}, row {self.rows[-1]}: is a row of totals. Remove it.")

    def _ends_in_sum(self, name: str) -> bool:
        text = self.columns[name].str.replace(",", ".", literal=True)
        *above, last = text.cast(pl.Float64, strict=False).fill_null(0)
        return (
            sum(map(bool, above)) > 2 and last != 0 and math.isclose(last, sum(above), rel_tol=1e-6)
        )

    def _filled(self, name: str) -> pl.Series:
        text = self.columns[name]
        return keep(text, ~text.str.to_lowercase().is_in(BLANKS))

    def fault(self, name: str, where: pl.Series, complaint: str) -> InvalidInput:
        first = where.arg_true()[0]
        subject = f"{name} {quoted(self.columns[name][first])}".rstrip()
        return InvalidInput(f"{self.name}, row {self.rows[first]}: {subject} {complaint}")
