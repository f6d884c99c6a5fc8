"""Vectors by digest, in a file that can be deleted at any time."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

_TABLE = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class VectorCache:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._wanted: set[bytes] = set()

    def get(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        self._wanted.update(digests)
        query = "SELECT digest, vector FROM vectors WHERE digest = ?"
        return self._run(lambda db: dict(row for d in digests for row in db.execute(query, [d])))

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        query = "INSERT OR IGNORE INTO vectors VALUES (?, ?)"
        self._run(lambda db: db.executemany(query, vectors.items()))

    def prune(self) -> None:
        """Drop what this object was never asked for: texts that changed, and other models."""

        def delete(db: sqlite3.Connection) -> None:
            stored = db.execute("SELECT digest FROM vectors").fetchall()
            unwanted = [row for row in stored if row[0] not in self._wanted]
            db.executemany("DELETE FROM vectors WHERE digest = ?", unwanted)

        self._run(delete)

    def _run[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        def attempt() -> T:
            with closing(sqlite3.connect(self._file, timeout=60)) as db, db:
                db.execute(_TABLE)
                return work(db)

        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                raise
            self._file.unlink(missing_ok=True)
            return attempt()
