"""Whose a file from a phone is, which the file itself does not say."""

import re

from graph.files.options import ReadOptions

_SUFFIX = re.compile(r"(\.(txt|log|out|csv|tsv|xml))?(\.gz)?$", re.IGNORECASE)
_OWNER = re.compile(r"user=(?P<user>[^,]+)(?:, *device=(?P<device>.+))?")


def owner(file: str, options: ReadOptions) -> tuple[str | None, str | None]:
    """The user and device, from a name such as `user=ann,device=pixel.txt`, or else the options."""
    if named := _OWNER.fullmatch(_SUFFIX.sub("", file)):
        return named["user"], named["device"] or options.device
    return options.user, options.device
