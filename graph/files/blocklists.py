"""What is particular to reading a blocklist."""

import re
from dataclasses import replace

import polars as pl

from graph.errors import OptionNeeded
from graph.files.cells import Cells
from graph.files.options import ReadOptions
from graph.files.quoting import quoted
from graph.files.reading import Reading, assemble, validate
from graph.tables import BLOCKLIST

# Words that make a file a blocklist, if its name has no table in it.
NAMES = frozenset({"blocklist", "blacklist", "denylist", "stalkerware", "ioc", "iocs"})

_ENTRIES = {
    "package": r"[A-Za-z]\w*(\.\w+)+",
    "sha256": r"[0-9A-Fa-f]{64}",
    "signer": r"[0-9A-Fa-f]{40}|[0-9A-Fa-f]{2}(:[0-9A-Fa-f]{2})+",
}
# An app's id may be any text, such as a title. These are none, and would block nothing.
_NO_ID = "|".join(
    (
        r"^\S*(?:\*|\[\.\])\S*$",  # a pattern, or a name defanged as a domain is
        r"^(?:package:|\w+://)",
        r"^\w+(?:\.\w+)+(?:[\s,;|]+\w+(?:\.\w+)+)*[\s,;|]+(?:\w+(?:\.\w+)+)?$",
        r"^(?:[0-9A-Fa-f]{40}|[0-9A-Fa-f]{64})$",
    )
)
# SHA-1 and SHA-256 of the keys in Android's source: testkey, platform, shared and media.
_PUBLIC_KEYS = [
    "61ed377e85d386a8dfee6b864bd85b0bfaa5af81",
    "27196e386b875e76adf700e7ea84e4c6eee33dfa",
    "5b368cff2da2686996bc95eac190eaa4f5630fe5",
    "b79df4a82e90b57ea76525ab7037ab238a42f5d3",
    "a40da80a59d170caa950cf15c18c454d47a39b26989d8b640ecd745ba71bf5dc",
    "c8a2e9bccf597c2fb6dc66bee293fc13f2fc47ec77bc6b2b0d52c11f51192ab8",
    "28bbfe4a7b97e74681dc55c2fbb6ccb8d6c74963733f6af6ae74d8c3a6e879fd",
    "465983f7791f2abeb43ea2cbdc7f21a8260b72bc08a55c839fc1a43bc741a81e",
]


def read_plain_list(data: bytes) -> Cells | None:
    """One entry on each line and no header, with comments after #. None for any other file."""
    lines = (line.partition("#")[0].strip() for line in data.decode().split("\n"))
    entries = [(row, line) for row, line in enumerate(lines, 1) if line]
    if not entries or not _column(entries[0][1]):
        return None
    rows = [{"row": row, kind: text} for row, text in entries if (kind := _column(text))]
    message = "is not a package name, a SHA-256 hash or a certificate's fingerprint."
    return Cells(
        pl.DataFrame(rows, {"row": pl.Int64} | dict.fromkeys(_ENTRIES, pl.String)),
        [(row, None, message) for row, text in entries if not _column(text)],
    )


def validate_blocklist(name: str, cells: Cells, options: ReadOptions) -> Reading:
    if cells.frame.width > 1 and not _ENTRIES.keys() & cells.frame.columns:
        raise OptionNeeded(
            "has no package, sha256 or signer column, and a blocklist needs one.",
            "If it goes by another name, pass {map=FILE_COLUMN=package}.",
        )
    reading = validate(name, BLOCKLIST, cells, options)
    idle = reading.frame.filter(pl.all_horizontal(pl.col(*_ENTRIES).is_null()))["row"]
    problems = reading.problems.rows()
    problems += [(row, None, "names no package, hash or signer.") for row in idle]
    advice = "is not one package's name. Give each in full, on a row of its own."
    unfit = reading.frame.filter(pl.col("package").str.contains(_NO_ID)).select("row", "package")
    problems += [
        (row, "package", " ".join(filter(None, ("package", quoted(text), advice))))
        for row, text in unfit.rows()
    ]
    return _without_public_keys(assemble(name, BLOCKLIST, reading.frame.to_dict(), problems))


def _without_public_keys(reading: Reading) -> Reading:
    """Anybody can sign with one, so it blocks only from a row that names nothing else."""
    named = pl.col("package").is_not_null() | pl.col("sha256").is_not_null()
    public = (pl.col("signer").is_in(_PUBLIC_KEYS) & named).fill_null(False)
    if not (count := reading.frame.filter(public).height):
        return reading
    note = (
        f"{reading.name}: Android's public test keys, which sign harmless apps too, are not "
        f"blocked. Rows that name one block by package and hash alone: {count:,}."
    )
    frame = reading.frame.with_columns(pl.when(~public).then("signer"))
    return replace(reading, frame=frame, notes=(note,))


def _column(text: str) -> str | None:
    return next((name for name, form in _ENTRIES.items() if re.fullmatch(form, text)), None)
