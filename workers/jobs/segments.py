"""Group people by how they use apps, and write the groups to the graph."""

from functools import partial

from graph.schema import IN_SEGMENT, SEGMENT
from recommender.segments.table import segments
from workers.evidence import read_evidence
from workers.jobs.steps import changed, read_whole, write_back
from workers.queue import Lease


def run(lease: Lease) -> str:
    # Classification learns from the segments, so they must not learn from its guesses.
    groups, members = segments(
        read_whole(lease, partial(read_evidence, lease.site, predicted=False))
    )
    members = members.select(source="user", target="segment")
    store = lease.site.store
    stored, gone = store.scan(IN_SEGMENT), store.scan(SEGMENT).join(groups, on="id", how="anti")
    write_back(lease, changed(stored, members), lambda rows, tx: tx.delete(IN_SEGMENT, rows))
    write_back(lease, gone, lambda rows, tx: tx.remove(SEGMENT, "id", rows["id"]))
    write_back(lease, groups, lambda rows, tx: tx.upsert(SEGMENT, rows))
    write_back(lease, changed(members, stored), lambda rows, tx: tx.upsert(IN_SEGMENT, rows))
    return f"{members.height:,} people in {groups.height} segments"
