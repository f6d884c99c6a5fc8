"""Errors whose message is meant for the person who called Vouch."""

import re
from collections.abc import Callable

_OPTION = re.compile(r"\{(\w+)(?:=([^}]+))?\}")


class VouchError(Exception):
    """Says what went wrong and what to do about it."""


class InvalidInput(VouchError):
    """A file, request or setting cannot be used. Nothing was changed."""


class Forbidden(VouchError):
    """The caller may not do this."""


class NotFound(VouchError):
    """The thing asked for does not exist."""


class Unavailable(VouchError):
    """A store or a model cannot be reached now. The same call may work later."""


class OptionNeeded(InvalidInput):
    """One of the caller's options would put it right, and each interface spells those its own way.

    `advice` names them as `{option}` or `{option=value}`.
    """

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice
        self.options = tuple(name for name, _ in _OPTION.findall(advice))

    def __str__(self) -> str:
        return self.worded(lambda name, value: f"{name}={value or '…'}")

    def worded(self, spell: Callable[[str, str | None], str]) -> str:
        return f"{self.cause} {_OPTION.sub(lambda named: spell(named[1], named[2]), self.advice)}"


def placed(error: InvalidInput, place: str) -> InvalidInput:
    """The same fault, in a message that starts by saying where it is."""
    if isinstance(error, OptionNeeded):
        return OptionNeeded(f"{place} {error.cause}", error.advice)
    return InvalidInput(f"{place} {error}")
