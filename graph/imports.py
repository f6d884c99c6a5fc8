"""Imports: validated whole, staged in the store, then applied in batches.

A batch is deleted in the transaction that applies it, so any process can finish an import that
another began. An import that was never fully staged has changed nothing, and is dropped.
"""

import io
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

import polars as pl

from graph import writes
from graph.activities import ACTIVITIES
from graph.errors import InvalidInput, OptionNeeded, Unavailable
from graph.files import Reading
from graph.installation import Installation
from graph.intervals import first_reversed
from graph.overlaps import refuse_doubtful
from graph.records import BATCH, IMPORT
from graph.stores.base import Transaction, refuse_during_restore
from graph.tables import APPS, BLOCKLIST, CONTEXT, INSTALLS, INVENTORIES, TABLES, USERS, VERSIONS
from graph.writes.version_rows import superseded

# Told how many rows each batch had, and how many of them were repeats or about erased people.
type Progress = Callable[[int, int], None]

# A blocklist's row may hold several entries, and many rows make one inventory.
_REGROUPED = (BLOCKLIST, INVENTORIES)
_ABANDONED_AFTER = timedelta(minutes=10)
# Long enough for a waiting writer to take the lock.
_PAUSE_SECONDS = 0.01


def refuse_bad_rows(readings: Sequence[Reading]) -> None:
    if bad := sum(reading.problems["row"].n_unique() for reading in readings):
        lines = [line for reading in readings for line in reading.describe()]
        summary = f"Nothing was imported. Bad rows: {bad:,}."
        advice = "Correct them, or pass {skip_bad_rows=true}."
        raise OptionNeeded("\n".join([*lines, summary]), advice)


def run_import(
    site: Installation,
    readings: Sequence[Reading],
    *,
    replace: bool = False,
    progress: Progress = lambda rows, left_out: None,
) -> int:
    """Returns the number of rows that were merged with another of the same id in their file."""
    staged = stage(site, readings, replace=replace)
    finish_imports(site, progress)
    return sum(r.frame.height for r in readings if r.table not in _REGROUPED) - staged


def stage(site: Installation, readings: Sequence[Reading], *, replace: bool = False) -> int:
    """Returns how many rows will now be applied, whatever becomes of this process.

    Those of a table that is regrouped are not counted.
    """
    refuse_doubtful(readings, replace=replace)
    _refuse_reversed(site, readings)
    id, batches, counts = uuid.uuid7().hex, 0, Counter[str]()
    for table, rows in _prepared(site, readings, replace):
        counts[table] += rows.height
        for batch in _batches(table, rows, site.store.batch_rows):
            _stage_batch(site, id, batches, table, batch, replace)
            batches += 1

    def commit(tx: Transaction) -> None:
        _touch(tx, id, batches)
        refuse_during_restore(head := tx.head())
        turn = head["imports"] + 1
        tx.set_head(imports=turn)
        tables = sorted({reading.table.name for reading in readings})
        tx.put(
            IMPORT, id=id, batches=batches, applied=0, rows=counts.total(), tables=tables, turn=turn
        )

    site.store.write(commit)
    return counts.total() - sum(counts[table.name] for table in _REGROUPED)


def finish_imports(site: Installation, progress: Progress = lambda rows, left_out: None) -> None:
    """Apply every staged import, oldest first."""
    _ = site.secret  # made in a transaction of its own
    while counts := site.store.write(lambda tx: _advance(site, tx)):
        progress(*counts)
        time.sleep(_PAUSE_SECONDS)


def between_imports[T](site: Installation, read: Callable[[], T]) -> T:
    """Read the graph with no import half applied."""
    while True:
        before = site.store.head()["imports"]
        if site.store.scan(IMPORT).height:
            finish_imports(site)
        result = read()
        if site.store.head()["imports"] == before:
            return result


def _refuse_reversed(site: Installation, readings: Sequence[Reading]) -> None:
    users = [reading.frame for reading in readings if reading.table is USERS]
    for reading in (reading for reading in readings if reading.table is CONTEXT):
        if (row := first_reversed(site, reading.frame, *users)) is not None:
            raise InvalidInput(
                f"{reading.name}, row {row}: end is before time, in this person's time zone. "
                "Nothing was imported."
            )


def _prepared(
    site: Installation, readings: Sequence[Reading], replace: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each file's rows, under the name by which `writes.write` applies them."""
    for name, table in TABLES.items():
        given = [reading for reading in readings if reading.table is table]
        whole = [r for r in given if table is INSTALLS and (replace or r.is_inventory)]
        frames = [r.frame for r in given if not any(r is each for each in whole)]
        if table is VERSIONS:
            frames += [superseded(r.frame) for r in readings if r.table is APPS]
        yield from ((name, writes.prepare(site, table, rows)) for rows in frames if rows.height)
        if whole:
            # Together, the files are the inventory.
            rows = pl.concat(writes.prepare(site, table, reading.frame) for reading in whole)
            rows = rows.filter(pl.col("id").is_null() | pl.col("id").is_first_distinct())
            yield name if replace else "packages", rows.sort("source", maintain_order=True)


def _batches(table: str, rows: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    """Rows that replace something together stay together: an inventory, or one total."""
    table = "installs" if table == "packages" else table
    if table not in ACTIVITIES:
        yield from rows.iter_slices(size // 2)
        return
    rows_with_places = rows.with_columns(place=pl.int_range(pl.len()) // size)
    place = pl.col("place")
    if table == "installs":
        place = place.min().over("source")
    else:
        place = (
            pl.when(pl.col("time").is_null())
            .then(place.min().over("source", "target"))
            .otherwise(place)
        )
    start = 0
    for length in rows_with_places.select(place.rle()).to_series().struct.field("len"):
        yield rows.slice(start, length)
        start += length


def _stage_batch(
    site: Installation, id: str, number: int, table: str, rows: pl.DataFrame, replace: bool
) -> None:
    packed = io.BytesIO()
    rows.write_parquet(packed, statistics=False)

    def write(tx: Transaction) -> None:
        _touch(tx, id, number)
        tx.put(IMPORT, id=id, batches=number + 1)
        tx.put(BATCH, id=f"{id}/{number}", table=table, replace=replace, rows=packed.getvalue())

    site.store.write(write)


def _touch(tx: Transaction, id: str, staged: int) -> None:
    if staged and tx.one(IMPORT, id) is None:
        raise Unavailable("The import stalled and was dropped. Nothing was changed: run it again.")
    tx.put(IMPORT, id=id, touched=datetime.now(UTC))


def _advance(site: Installation, tx: Transaction) -> tuple[int, int] | None:
    """Apply the next batch and return its counts, or None if there is nothing to apply."""
    imports = tx.scan(IMPORT)
    stalled = pl.col("turn").is_null() & (pl.col("touched") < datetime.now(UTC) - _ABANDONED_AFTER)
    for id, batches in imports.filter(stalled).select("id", "batches").rows():
        tx.remove(BATCH, "id", [f"{id}/{number}" for number in range(batches)])
        tx.remove(IMPORT, "id", [id])

    staged = imports.drop_nulls("turn").sort("turn")
    if staged.is_empty():
        return None
    job = staged.row(0, named=True)
    if batch := tx.one(BATCH, f"{job['id']}/{job['applied']}"):
        rows = pl.read_parquet(bytes(batch["rows"]))
        kept = writes.write(site, tx, batch["table"], rows, replace=batch["replace"])
        tx.remove(BATCH, "id", [batch["id"]])
        tx.put(IMPORT, id=job["id"], applied=job["applied"] + 1, touched=datetime.now(UTC))
        return rows.height, rows.height - kept.height
    tx.remove(IMPORT, "id", [job["id"]])
    tx.append("import", job["tables"], changes=job["rows"])
    return 0, 0
