"""Saved rules and drawings on disk."""

import json
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from os import fsync
from pathlib import Path

import orjson

from graph.errors import InvalidInput
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.saving import FORMAT, to_document
from workers.toolkit.applying import opened

MOST_BYTES = 2**28


def load(path: Path) -> Chain:
    if path.stat().st_size > MOST_BYTES:
        raise InvalidInput(f"{path} is past the limit of {MOST_BYTES:,} bytes for saved rules.")
    try:
        document = json.loads(path.read_bytes())
    except ValueError, RecursionError:
        raise InvalidInput(
            f"{path} is not JSON, so it is damaged or holds no saved rules. "
            "`vouch rules learn --save` makes them."
        ) from None
    return opened(document, str(path))


def packed(chain: Chain) -> bytes:
    return orjson.dumps(to_document(chain), option=orjson.OPT_APPEND_NEWLINE)


def check_outputs(saved: Path | None, drawing: Path | None) -> None:
    """Before the work starts, and so that a slip of the hand replaces nobody's table."""
    for path in filter(None, (saved, drawing)):
        if path.is_dir() or not path.parent.is_dir():
            raise InvalidInput(f"{path} cannot be written. Name a file in a folder that exists.")
    if drawing and (drawing.suffix.lower() != ".svg" or drawing == saved):
        raise InvalidInput(f"{drawing} must end in .svg, and hold only the drawing.")
    if saved and saved.exists():
        with saved.open("rb") as file:
            if (start := file.read(200)) and f'"{FORMAT}"'.encode() not in start:
                raise InvalidInput(f"{saved} exists and holds no saved rules. Name another file.")


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written."""
    with ExitStack() as stack:
        drafts = {}
        for path, content in contents.items():
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent, prefix="."))
            with (draft := Path(folder, "draft")).open("wb") as file:
                file.write(content)
                file.flush()
                fsync(file.fileno())
            drafts[draft] = path
        for draft, path in drafts.items():
            draft.replace(path)
