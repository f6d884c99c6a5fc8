"""Repeating a file's content in a message, which may end up in a log."""

import re

_DATE = re.compile(
    r"(?<![\d+./-])(?:(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)"
    r"(?![./-]?\d)"
)
_PHONE = re.compile(r"\d(?:[^\w:]{0,3}\d){6}")


def quoted(text: str) -> str:
    """Empty if the text may hold a phone number: a shifted cell can put one in any column."""
    if not text or _PHONE.search(_DATE.sub("date", text[:100])):
        return ""
    shown = repr(text[:40])[1:-1]
    return f'"{shown}…"' if len(text) > 40 else f'"{shown}"'
