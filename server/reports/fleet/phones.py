"""A phone's list of packages that is checked and not imported. It never touches the disk."""

from typing import IO

import polars as pl
import webencodings

from graph.errors import InvalidInput
from graph.files import ReadOptions
from graph.files.options import limit
from graph.files.packages import read_packages

MAX_LIST_BYTES = 10 * 2**20


def read_list(name: str, source: IO[bytes]) -> pl.DataFrame:
    """(app, version). A line that cannot be read refuses the list, as it may hide an app."""
    data = source.read(MAX_LIST_BYTES + 1)
    try:
        limit(len(data), MAX_LIST_BYTES, "bytes")
        text = webencodings.decode(data, "utf-8")[0].replace("\r\n", "\n").replace("\r", "\n")
        reading = read_packages(name, "", text.encode(), ReadOptions(user="anyone"))
    except InvalidInput as error:
        raise InvalidInput(f"{name} {error}") from None
    if problems := reading.describe():
        raise InvalidInput("\n".join(problems))
    return reading.frame.select("app", "version").sort("app", "version").unique("app", keep="last")
