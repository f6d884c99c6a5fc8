"""A cursor names the apps served so far, so that no later change can make pages overlap."""

import base64
import struct
import zlib

from graph.errors import InvalidInput

MAX_DEPTH = 1000  # how far pages go over HTTP


def mark(app: str) -> int:
    return zlib.crc32(app.encode())


def encode(marks: list[int]) -> str:
    packed = struct.pack(f"<{len(marks)}I", *marks)
    checked = packed + zlib.crc32(packed).to_bytes(4)
    return base64.urlsafe_b64encode(checked).rstrip(b"=").decode()


def decode(cursor: str) -> list[int]:
    try:
        data = base64.urlsafe_b64decode(cursor + "==")
        marks = list(struct.unpack(f"<{len(data) // 4 - 1}I", data[:-4]))
    except ValueError, struct.error:
        marks = []
    if not 0 < len(marks) < MAX_DEPTH or encode(marks) != cursor:
        raise InvalidInput("cursor: pass the `next` of an earlier page, unchanged.")
    return marks
