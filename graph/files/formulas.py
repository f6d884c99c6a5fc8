"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula.

A cell that would pass for a guarded one gets an apostrophe too, so that `unguard` loses nothing.
"""

import polars as pl

_FORMULA = r"^'*[=+\-@\t\r\n]"
# Not +15550100: a spreadsheet would drop the plus from a phone number.
_NUMBER = r"^'*-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


def guard(text: pl.Series) -> pl.Series:
    return ("'" + text).zip_with(_guarded(text), text).alias(text.name)


def unguard(text: pl.Series) -> pl.Series:
    if not text.str.starts_with("'").any():
        return text
    return text.str.strip_prefix("'").zip_with(_guarded(text), text)


def _guarded(text: pl.Series) -> pl.Series:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
