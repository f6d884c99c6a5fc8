"""What every reader does first: telling a file's format, decoding it, and naming it in errors."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from graph.errors import InvalidInput, OptionNeeded, placed
from graph.files.options import MAX_BYTES, limit, unpacked_limit

JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm")
UNSUPPORTED = (
    ".xls",
    ".xlsb",
    ".ods",
    ".numbers",
    ".pdf",
    ".png",
    ".jpg",
    ".docx",
    ".zip",
    ".bz2",
    ".xz",
    ".zst",
)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Start the message of any fault with the file's name."""
    try:
        yield
    except InvalidInput as error:
        raise placed(error, name + "," * str(error).startswith("row ")) from None
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise InvalidInput(f"{name} is not a gzip file, or is damaged.") from None
    except OSError as error:
        raise InvalidInput(f"{name} cannot be read: {error.strerror or 'it is damaged'}.") from None


def format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_encoding(encoding: str) -> None:
    if webencodings.lookup(encoding) is None:
        raise InvalidInput(f"The encoding {encoding} is unknown. Try windows-1252.")


def utf8(path: Path, encoding: str) -> bytes:
    """A text file's content as UTF-8, with \\n line ends."""
    packed = path.suffix.lower() == ".gz"
    most = unpacked_limit(path.stat().st_size, MAX_BYTES) if packed else MAX_BYTES
    data = bytearray()
    with gzip.open(path) if packed else path.open("rb") as file:
        while block := file.read(2**24):
            data += block
            limit(len(data), most, "bytes when unpacked")
    try:
        text: str = webencodings.decode(bytes(data), encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        name = encoding if error.encoding == "charmap" else error.encoding
        raise OptionNeeded(
            f"is not {name} text: see line {line}.",
            "Pass the encoding that it was saved in, such as {encoding=windows-1252} or utf-8.",
        ) from None
    del data
    return (re.sub(r"\r\n?", "\n", text) if "\r" in text else text).encode()
