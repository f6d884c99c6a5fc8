"""Learn the ranker, and publish it as a snapshot."""

import polars as pl

from graph.schema import USER
from graph.stores import Transaction
from recommender.evidence import Evidence
from recommender.ranking.training import fit
from workers import snapshots
from workers.evidence import read_evidence
from workers.jobs.steps import read_whole
from workers.queue import Lease


def run(lease: Lease) -> str:
    def read(tx: Transaction) -> tuple[int, Evidence, pl.DataFrame]:
        # The position is taken first: replaying what the snapshot already holds does no harm.
        return tx.head()["position"], read_evidence(lease.site, tx), tx.scan(USER)

    position, evidence, users = read_whole(lease, read)
    model = fit(evidence, lambda step: lease.update(detail=step))
    zones = dict(users.select("id", "timezone").drop_nulls().rows())
    snapshots.publish(lease, position, model, zones)
    return f"{len(model.users):,} people, {len(model.apps):,} apps"
