"""Learn each person's habits, and write them to the graph as rules."""

from functools import partial

from graph.schema import RULE
from workers.habits.relearning import read_lessons, relearn
from workers.jobs.steps import read_whole
from workers.queue import Lease


def run(lease: Lease) -> str:
    lessons = read_whole(lease, partial(read_lessons, lease.site))
    relearn(lease.site, lessons, lease.write)
    # Also where nobody was due: an earlier attempt may have died before it could tell the servers.
    if lessons.people or lessons.due.height:
        lease.write(lambda tx: tx.append("habits"))
    rules = lease.site.store.read(lambda tx: tx.count(RULE))
    return f"{rules:,} rules; {lessons.people:,} people, of whom {lessons.due.height:,} had changed"
