"""The output of `adb shell pm list packages`: all that is installed on one device."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from graph.errors import InvalidInput, OptionNeeded
from graph.files.cells import Cells, Problem
from graph.files.options import MAX_PACKAGE_LINE, MAX_PACKAGES, ReadOptions, limit
from graph.files.owners import owner
from graph.files.reading import Reading, validate
from graph.tables import INSTALLS
from graph.versions import CODE

# With -f, a path comes first, and may hold "=" itself. The other options add words after.
_LINE = re.compile(r"package:(?:/.*?=)?([A-Za-z][\w.]*+)((?:\s++\w++[=:]\S*+)*+)")
# What adb and the device say besides.
_CHATTER = r"\* daemon |adb server |WARNING: linker|adb: warning"
# What is copied from a terminal along with the list: the command before it, and a bare prompt.
_COMMAND = r".*\b(?:pm|cmd package) list packages\b"
_PROMPT = r"[^,\n]*[>$#%\u276f] *$"


def is_package_list(data: bytes) -> bool:
    start = rf"(?m)(?:\s|(?:{_CHATTER}|{_COMMAND}|{_PROMPT}).*\n)*+"
    text = data[: 2**14].decode(errors="ignore").replace("package:", "\npackage:")
    return bool(re.match(rf"{start}package:[\w/]", text))


def read_packages(name: str, file: str, data: bytes, options: ReadOptions) -> Reading:
    user, device = owner(file, options)
    if not user:
        raise OptionNeeded(
            "lists a device's packages, but not whose they are.",
            "Pass {user}, and {device} if they have several.",
        )
    limit(data.count(b"\n"), 2 * MAX_PACKAGES, "lines")  # old devices end each line twice
    limit(data.count(b"package:"), MAX_PACKAGES, "packages")
    rows: list[tuple[int, str, str | None]] = []
    problems: list[Problem] = []
    for row, line in _entries(data.decode()):
        if len(line) <= MAX_PACKAGE_LINE and (found := _LINE.fullmatch(line)):
            code = re.search(r"\sversionCode:([0-9]+)", found[2])
            rows.append((row, found[1], CODE + code[1] if code else None))
        elif fault := _fault(line, is_first=not rows):
            problems.append((row, None, fault))
    if not rows:
        raise InvalidInput("lists no packages. Save the output of `adb shell pm list packages`.")
    frame = pl.DataFrame(
        rows, {"row": pl.Int64, "app": pl.String, "version": pl.String}, orient="row"
    ).with_columns(user=pl.lit(user), device=pl.lit(device, pl.String))
    return replace(validate(name, INSTALLS, Cells(frame, problems), options), is_inventory=True)


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """A row may hold many: `curl -d` drops line breaks, and `echo $list` makes them spaces."""
    for row, line in enumerate(text.split("\n"), 1):
        for entry in filter(None, map(str.strip, re.split("(?=package:)", line))):
            yield row, entry


def _fault(line: str, *, is_first: bool) -> str | None:
    """None for a line that can hide no app. A later command may be of another phone."""
    if "does not have permission to access user" in line:
        return (
            "says that a work profile or Secure Folder could not be listed. "
            "To list the main profile alone, run `adb shell pm list packages --user 0`."
        )
    harmless = f"{_CHATTER}|{_PROMPT}" + f"|{_COMMAND}" * is_first
    if not line.startswith("package:") and re.match(harmless, line[:MAX_PACKAGE_LINE]):
        return None
    return "is not a line of `pm list packages`."
