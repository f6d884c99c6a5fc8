"""Learn the ranker, and publish it as a snapshot."""

from contextlib import suppress

import polars as pl

from graph.errors import VouchError
from graph.schema import USER
from graph.stores import Transaction
from recommender.evidence import Evidence
from recommender.ranking.model import Model
from recommender.ranking.training import fit
from recommender.ranking.yardstick import ClearlyWorse
from workers import snapshots
from workers.evidence import read_evidence
from workers.jobs.steps import read_whole
from workers.queue import HELD, Lease
from workers.snapshot_files import Damaged


def run(lease: Lease) -> str:
    def read(tx: Transaction) -> tuple[int, Evidence, pl.DataFrame]:
        # The position is taken first: replaying what the snapshot already holds does no harm.
        return tx.head()["position"], read_evidence(lease.site, tx), tx.scan(USER)

    position, evidence, users = read_whole(lease, read)
    try:
        model = fit(evidence, lambda step: lease.update(detail=step), _serving(lease))
    except ClearlyWorse as error:
        advice = "Check what was imported since. `vouch train --force` publishes it all the same."
        raise VouchError(f"{HELD} {error} {advice}") from None
    zones = dict(users.select("id", "timezone").drop_nulls().rows())
    snapshots.publish(lease, position, model, zones)
    return f"{len(model.users):,} people, {len(model.apps):,} apps"


def _serving(lease: Lease) -> Model | None:
    """The model to compare with. One that is damaged or holds an erased person has to go."""
    records, head = lease.site.store.read(lambda tx: (snapshots.fallbacks(tx), tx.head()))
    if records and not lease.forced and records[0]["position"] >= head["erased_at"]:
        with suppress(Damaged):
            return snapshots.load(lease.site, records[0]).model
    return None
