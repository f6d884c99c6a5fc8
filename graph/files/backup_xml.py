"""The XML that SMS Backup & Restore writes, read as a stream.

It is not quite XML: an emoji is two references to surrogates, and a name may hold anything.
"""

import gzip
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.parsers import expat

import webencodings

from graph.errors import InvalidInput
from graph.files.options import MAX_CALL_LOG_BYTES, MAX_LINE_BYTES, MAX_XML_DEPTH, limit

_BLOCK = 2**16
_ROOT = re.compile(r"(?s)(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!DOCTYPE\s+)?(\w+)")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:([0-9]{1,8})|x([0-9a-fA-F]{1,8}));")
_UNFINISHED = re.compile(r"&#?\w{0,9}\Z")


def root_name(path: Path, encoding: str) -> str | None:
    start = next(_decoded(path, encoding), "")
    return root[1] if (root := _ROOT.match(start)) else None


def entries(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The name and attributes of each child of the root."""
    limit(path.stat().st_size, MAX_CALL_LOG_BYTES, "bytes for a call log")
    found: list[tuple[str, dict[str, str]]] = []
    depth = waiting = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, waiting
        depth, waiting = depth + 1, 0
        limit(depth, MAX_XML_DEPTH, "levels of nesting")
        if depth == 2:
            found.append((name, attributes))

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        for text in _mended(_decoded(path, encoding)):
            limit(waiting := waiting + len(text), MAX_LINE_BYTES, "characters in one element")
            parser.Parse(text)
            yield from found
            found.clear()
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise InvalidInput(
            f"is cut short or not valid XML: see line {error.lineno}. Copy it from the phone again."
        ) from None
    yield from found


def _refuse_doctype(*_: object) -> None:
    raise InvalidInput("has a DOCTYPE, which no backup needs and which could define entities.")


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    """Bytes that are not text can only be in names, which are not kept."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        for text in webencodings.iter_decode(iter(partial(file.read, _BLOCK), b""), encoding)[0]:
            limit(file.tell(), MAX_CALL_LOG_BYTES, "bytes for a call log")
            yield text


def _mended(blocks: Iterator[str]) -> Iterator[str]:
    """Without the characters that XML forbids, or blank lines before its declaration."""
    held = next(blocks, "").lstrip()
    for block in blocks:
        cut = tail.start() if (tail := _UNFINISHED.search(held, len(held) - 12)) else len(held)
        yield _allowed(held[:cut])
        held = held[cut:] + block
    yield _allowed(held)


def _allowed(text: str) -> str:
    def checked(reference: re.Match[str]) -> str:
        code = int(reference[1]) if reference[1] else int(reference[2], 16)
        return reference[0] if 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE else " "

    return _REFERENCE.sub(checked, _FORBIDDEN.sub(" ", text))
