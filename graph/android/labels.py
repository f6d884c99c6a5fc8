"""Looking up one string in an APK's resources.

androguard parses every resource in every language, which takes seconds for a large app. So it is
given a table that holds only the wanted type of resource, in the default language.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress

from androguard.core.apk import APK  # type: ignore[import-untyped]
from androguard.core.axml import ARSCParser  # type: ignore[import-untyped]

_TABLE, _PACKAGE, _TYPE = 0x0002, 0x0200, 0x0201
# In a chunk of type entries: the type's id, and the language of its configuration.
_TYPE_ID, _LANGUAGE = 8, slice(28, 30)


def resolved(apk: APK, value: str | None) -> str | None:
    """A manifest's text, which may be a reference such as @7F120001."""
    if not (value or "").startswith("@"):
        return value
    with suppress(Exception):  # a name is no reason to withhold an app
        id, _ = ARSCParser.parse_id(value)
        table = ARSCParser(_slimmed(apk.get_file("resources.arsc"), id >> 16 & 0xFF))
        return str(table.get_resolved_res_configs(id)[0][1])
    return None


def _slimmed(chunk: bytes, type_id: int) -> bytes:
    kind, start = struct.unpack_from("<HH", chunk)
    if kind == _TYPE and (chunk[_TYPE_ID] != type_id or any(chunk[_LANGUAGE])):
        return b""
    if kind not in (_TABLE, _PACKAGE):
        return chunk
    body = b"".join(_slimmed(child, type_id) for child in _children(chunk, start))
    return chunk[:4] + struct.pack("<I", start + len(body)) + chunk[8:start] + body


def _children(chunk: bytes, start: int) -> Iterator[bytes]:
    while start < len(chunk):
        size = max(8, *struct.unpack_from("<I", chunk, start + 4))
        yield chunk[start : start + size]
        start += size
