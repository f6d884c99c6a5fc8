"""Ids in a URL: each names the thing that was meant, or is refused."""

import re
import unicodedata
from urllib.parse import quote

_RULE = "[0-9a-f]{10}"
_ROUTES = (
    "recommendations|explanation|tokens|export|preferences"
    "|similar|safer|permissions|verdict|category"
    f"|rules(/(confidence|contacts|decision|apps|ways|timetable|{_RULE}))?"
)
_FAULTS = {
    r"\A\Z": "is empty",
    r"(?s).{257}": "is longer than 256 characters",
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]": "has a control character or a lone surrogate",
    r"\A[\s\u200b\ufeff]|[\s\u200b\ufeff]\Z": "starts or ends with a space, which Vouch would trim",
    # Escaping is not enough: a proxy may decode the path before it resolves the dots.
    r"(\A|/)\.\.?(/|\Z)": "has . or .. as a part, which a URL takes for a step along its path",
    rf"/({_ROUTES})\Z": "ends with the name of a route",
}


def checked(id: str) -> str:
    """The id as Vouch stores it, with its accents composed."""
    if not isinstance(id, str):
        raise TypeError(f"An id is text, not {type(id).__name__}: 007 is not 7.")
    id = unicodedata.normalize("NFC", id)
    for pattern, fault in _FAULTS.items():
        if re.search(pattern, id):
            raise ValueError(f"The id {id!r:.80} {fault}.")
    return id


def segment(id: str) -> str:
    return quote(checked(id), safe="")


def rule_path(user: str, rule: str) -> str:
    """Anything but a rule's id would be read as the end of a user's, whom DELETE erases."""
    if not re.fullmatch(_RULE, rule):
        raise ValueError("A rule's id is ten hexadecimal digits: the `id` of a `Rule`.")
    return f"/v1/users/{segment(user)}/rules/{rule}"
