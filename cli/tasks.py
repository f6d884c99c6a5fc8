"""The long operations that more than one command runs, with their progress."""

from collections.abc import Sequence

from cli.output import progress_bar, say
from graph.contacts import national_numbers
from graph.files import Reading
from graph.imports import run_import
from graph.installation import Installation
from graph.records import IMPORT
from graph.remarks import Remarks
from graph.tables import APPS, Kind
from graph.writes.preparation import is_catalogue


def import_readings(site: Installation, readings: Sequence[Reading], replace: bool = False) -> None:
    left_out, remarks = 0, Remarks(site.store, readings)
    with progress_bar("Importing", sum(reading.frame.height for reading in readings)) as update:

        def progress(rows: int, repeats: int) -> None:
            nonlocal left_out
            left_out += repeats
            update(advance=rows)

        try:
            merged = run_import(site, readings, replace=replace, progress=progress)
        except KeyboardInterrupt:
            begun = site.store.scan(IMPORT)["turn"].count()
            rest = "the next import or training finishes it" if begun else "it is safe to repeat"
            say(f"Interrupted: {rest}.")
            raise
    for reading in readings:
        say(_summary(reading))
    if merged:
        say(f"Counted once, since they repeat an id in their file: {_rows(merged)}.")
    if left_out:
        say(f"Left out, as stored already or as about an erased person: {_rows(left_out)}.")
    for line in remarks.lines():
        say(line)


def _summary(reading: Reading) -> str:
    line = f"{reading.name}: {_rows(reading.frame.height)} of {reading.table.name}"
    if reading.is_inventory:
        line += ", taken as that device's whole inventory"
    elif reading.table is APPS and reading.frame["vouch_fault"].has_nulls():
        line += ", taken as " + (
            "the catalogue" if is_catalogue(reading.frame) else "verdicts only"
        )
    pairs = reading.frame["extra"].head(10_000).explode(empty_as_null=False)
    if keys := sorted(pairs.str.split("=").list.first().unique()):
        line += f"; other columns kept: {', '.join(keys[:10])}" + ", …" * (len(keys) > 10)
    return line


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def national_numbers_in(readings: Sequence[Reading]) -> int:
    return sum(
        national_numbers(reading.frame[column.name])
        for reading in readings
        for column in reading.table.columns
        if column.kind is Kind.CONTACT
    )
