"""Vouch's own bookkeeping: nodes without relationships, whose labels start with `_`."""

from graph.schema import BOOL, INT, TEXT, TEXTS, TIME
from graph.shapes import Node, Type

# The single row that every writer locks.
HEAD = Node(
    "_Head",
    {
        "id": INT,
        "format": INT,
        "position": INT,  # of the newest log entry
        "changes": INT,  # rows of data written, ever
        "imports": INT,  # imports that have begun to apply, and corrections, ever
        "erased_at": INT,  # log position of the latest erasure
        "expired": BOOL,  # whether retention has removed any event
        "snapshot": TEXT,  # the one to serve
        "sealed": TEXT,  # the hashing key, encrypted with the secret
        "restoring": BOOL,
    },
)
LOG = Node("_Log", {"id": INT, "time": TIME, "kind": TEXT, "users": TEXTS, "data": TEXT})
IMPORT = Node(
    "_Import",
    {"touched": TIME, "batches": INT, "applied": INT, "rows": INT, "tables": TEXTS, "turn": INT},
)
BATCH = Node("_Batch", {"table": TEXT, "replace": BOOL, "rows": Type.BYTES})
EXPIRED = Node("_Expired", {"user": TEXT}, indexed=("user",))
TOMBSTONE = Node("_Tombstone", {})
CREDENTIAL = Node("_Sealed", {"sealed": TEXT})
LINK = Node("_Link", {"key": TEXT, "expires": TIME})
# A row for each day, by UTC. It outlives the events that it counts.
TALLY = Node("_Tally", {"impressions": INT, "clicks": INT, "installs": INT})
AUDIT = Node(
    "_Audit",
    {"id": INT, "time": TIME, "actor": TEXT, "action": TEXT, "subject": TEXT, "detail": TEXT},
)
JOB = Node(
    "_Job",
    {
        "run": TEXT,
        "name": TEXT,
        "state": TEXT,
        "attempts": INT,
        "worker": TEXT,
        "forced": BOOL,  # its model is published even if it is clearly worse
        # The head's counts when the run was asked for.
        "position": INT,
        "changes": INT,
        "imports": INT,
        "queued": TIME,
        "started": TIME,
        "heartbeat": TIME,
        "finished": TIME,
        "detail": TEXT,
    },
)
SNAPSHOT = Node(
    "_Snapshot", {"position": INT, "published": TIME, "checksums": TEXT, "damaged": BOOL}
)
# An operator's named list of apps, by which a request may allow or deny.
APP_LIST = Node("_AppList", {"apps": TEXTS})
EVALUATION = Node("_Evaluation", {"position": INT, "finished": TIME, "report": TEXT})
# A version other than its app's current one. `turn` numbers those that once were current.
VERSION = Node(
    "_Version",
    {
        "app": TEXT,
        "turn": INT,
        "version": TEXT,
        "version_code": INT,
        "permissions": TEXTS,
        "max_sdk": TEXTS,
        "target_sdk": INT,
        "signer": TEXTS,
        "sha256": TEXTS,
    },
    indexed=("app",),
)
# A blocklist's hash or signer.
BLOCK = Node("_Block", {"kind": TEXT, "label": TEXT})
# A device's latest inventory and the one before. An item is an app, then a tab and any version.
INVENTORY = Node(
    "_Inventory",
    {"user": TEXT, "device": TEXT, "apps": TEXTS, "taken": TIME, "earlier": TEXTS, "since": TIME},
    indexed=("user",),
)
# A person's best guesses where no rule fires, and a digest of what their rules were learned from.
HABITS = Node("_Habits", {"guesses": TEXT, "digest": TEXT})

RECORDS = (
    *(HEAD, LOG, IMPORT, BATCH, EXPIRED, TOMBSTONE),
    *(CREDENTIAL, LINK, TALLY, AUDIT, JOB, SNAPSHOT, APP_LIST, EVALUATION),
    *(VERSION, BLOCK, INVENTORY, HABITS),
)
