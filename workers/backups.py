"""A backup takes the served snapshot along with the graph, so that a restore serves at once."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from graph.backup import Backup, restore, write_backup
from graph.errors import Unavailable
from graph.installation import Installation
from graph.pseudonyms import pseudonymised
from graph.records import HEAD, SNAPSHOT
from graph.stores import Transaction
from graph.whole import read_whole
from workers import snapshot_files, snapshots

_log = logging.getLogger("vouch.backups")


def back_up(site: Installation, path: Path, *, research: bool = False) -> None:
    key = site.secret.key
    tables = read_whole(site)
    if research:
        write_backup(pseudonymised(tables), path)
        return
    head = tables[HEAD].row(0, named=True)
    served = tables[SNAPSHOT].filter(id=head["snapshot"] or "")
    files = {}
    for record in served.to_dicts():
        try:
            if record["position"] >= head["erased_at"]:
                files = {
                    file.name: file.read_bytes()
                    for file in snapshot_files.fetch(site, record).iterdir()
                }
        except (snapshot_files.Damaged, Unavailable) as error:  # the data matters more
            _log.warning(f"{error} The backup holds no model: train after restoring it.")
    write_backup(Backup(tables | {SNAPSHOT: served}, key, files), path)


def bring_back(
    site: Installation, backup: Backup, progress: Callable[[int], None] = lambda rows: None
) -> None:
    restore(site, backup, progress)
    if backup.snapshot:
        with tempfile.TemporaryDirectory(prefix="vouch-") as folder:
            for name, data in backup.snapshot.items():
                Path(folder, name).write_bytes(data)
            record = snapshot_files.upload(
                site, Path(folder), backup.tables[SNAPSHOT]["position"][0]
            )

        def write(tx: Transaction) -> None:
            tx.put(SNAPSHOT, **record)
            snapshots.serve(tx, record["id"])

        site.store.write(write)
