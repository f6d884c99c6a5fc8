"""Learn the ranker, and publish it as a snapshot."""

from contextlib import suppress

import polars as pl

from graph.errors import VouchError
from graph.schema import APP, USER
from graph.stores import Transaction
from recommender.evidence import Evidence
from recommender.ranking.model import Model
from recommender.ranking.training import fit
from recommender.ranking.yardstick import ClearlyWorse
from workers import snapshots
from workers.evidence import read_evidence
from workers.jobs.steps import read_whole
from workers.purposes import find_purposes
from workers.queue import HELD, Lease
from workers.snapshot_files import Damaged


def run(lease: Lease) -> str:
    def read(tx: Transaction) -> tuple[int, Evidence, pl.DataFrame, pl.Series]:
        # The position is taken first: replaying what the snapshot already holds does no harm.
        position = tx.head()["position"]
        scored = tx.scan(APP, ("id", "permissions_digest")).drop_nulls()["id"]
        return position, read_evidence(lease.site, tx), tx.scan(USER), scored

    position, evidence, users, scored = read_whole(lease, read)
    try:
        model = fit(evidence, lambda step: lease.update(detail=step), _serving(lease))
    except ClearlyWorse as error:
        advice = "Check what was imported since. `vouch train --force` publishes it all the same."
        raise VouchError(f"{HELD} {error} {advice}") from None
    zones = dict(users.select("id", "timezone").drop_nulls().rows())
    purposes, remark = find_purposes(lease, model, evidence, scored)
    snapshots.publish(lease, position, model, zones, purposes)
    return f"{len(model.users):,} people, {len(model.apps):,} apps{remark}"


def _serving(lease: Lease) -> Model | None:
    """The model to compare with. One that is damaged or holds an erased person has to go."""
    records, head = lease.site.store.read(lambda tx: (snapshots.fallbacks(tx), tx.head()))
    if records and not lease.forced and records[0]["position"] >= head["erased_at"]:
        with suppress(Damaged):
            return snapshots.load(lease.site, records[0]).model
    return None
