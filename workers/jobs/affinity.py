"""Write each person's strongest categories to the graph."""

from functools import partial

from graph.schema import LIKES
from recommender.affinity.table import affinities
from workers.evidence import read_evidence
from workers.jobs.steps import changed, read_whole, write_back
from workers.queue import Lease


def run(lease: Lease) -> str:
    likes = affinities(read_whole(lease, partial(read_evidence, lease.site)))
    likes = likes.rename({"user": "source", "category": "target"})
    stored = lease.site.store.scan(LIKES)
    lapsed = stored.select(LIKES.key).join(likes, on=LIKES.key, how="anti")
    write_back(lease, lapsed, lambda rows, tx: tx.delete(LIKES, rows))
    write_back(lease, changed(likes, stored), lambda rows, tx: tx.upsert(LIKES, rows))
    return f"{likes['source'].n_unique():,} people's categories"
