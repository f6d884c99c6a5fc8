"""The output of `adb shell pm list packages`: all that is installed on one device."""

import re
from dataclasses import replace

import polars as pl

from graph.errors import InvalidInput
from graph.files.cells import Cells, Problem
from graph.files.options import MAX_PACKAGE_LINE, MAX_PACKAGES, ReadOptions, limit
from graph.files.reading import Reading, validate
from graph.tables import INSTALLS
from graph.versions import CODE

# With -f, a path comes first, and may hold "=" itself. The other options add words after.
_LINE = re.compile(r"package:(?:/.*?=)?([A-Za-z][\w.]*+)((?:\s++\w++[=:]\S*+)*+)")
# What adb and the device say besides.
_CHATTER = r"\* daemon |adb server |WARNING: linker|adb: warning"
_OWNER = re.compile(r"user=(?P<user>[^,]+)(?:, *device=(?P<device>.+))?")


def is_package_list(data: bytes) -> bool:
    start = rf"(?:\s|(?:{_CHATTER}).*\n)*+package:[\w/]"
    return bool(re.match(start.encode(), data[: 2**14]))


def read_packages(name: str, stem: str, data: bytes, options: ReadOptions) -> Reading:
    """Whose it is comes from the file's name, `user=ann,device=pixel.txt`, or else the options."""
    named = _OWNER.fullmatch(stem)
    user, device = named.groups() if named else (options.user, None)
    if not user:
        raise InvalidInput(
            "lists a device's packages, but not whose they are. "
            "Pass --user, and --device if they have several."
        )
    limit(data.count(b"\n"), 2 * MAX_PACKAGES, "lines")  # old devices end each line twice
    rows: list[tuple[int, str, str | None]] = []
    problems: list[Problem] = []
    for row, line in enumerate(map(str.strip, data.decode().split("\n")), 1):
        if len(line) <= MAX_PACKAGE_LINE and (found := _LINE.fullmatch(line)):
            code = re.search(r"\sversionCode:([0-9]+)", found[2])
            rows.append((row, found[1], CODE + code[1] if code else None))
        elif line and not re.match(_CHATTER, line):
            problems.append((row, None, "is not a line of `pm list packages`."))
    if not rows:
        raise InvalidInput("lists no packages. Save the output of `adb shell pm list packages`.")
    frame = pl.DataFrame(
        rows, {"row": pl.Int64, "app": pl.String, "version": pl.String}, orient="row"
    ).with_columns(user=pl.lit(user), device=pl.lit(device or options.device, pl.String))
    return replace(validate(name, INSTALLS, Cells(frame, problems), options), is_inventory=True)
