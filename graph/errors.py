"""Errors whose message is meant for the person who called Vouch."""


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
