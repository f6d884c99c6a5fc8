"""Expire old events, and clear up what erasures left."""

from graph.cypher import discard_copy
from graph.erasure import remove_orphans
from graph.retention import expire_events
from workers.queue import Lease, read_jobs


def run(lease: Lease) -> str:
    site = lease.site
    expired = expire_events(site, lease.write)
    tidied = site.store.read(read_jobs).filter(name="upkeep", state="succeeded")["position"]
    if site.store.head()["erased_at"] > max(tidied, default=0):
        remove_orphans(site, lease.write)
    discard_copy(site)
    return f"{expired:,} events expired"
