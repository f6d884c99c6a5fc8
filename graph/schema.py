"""The graph, declared once: both stores, backups and researchers' Cypher follow this.

Any change here needs a new format in `graph.migrations`.
"""

from graph.shapes import Edge, Node, Type

TEXT, INT, FLOAT, BOOL = Type.TEXT, Type.INT, Type.FLOAT, Type.BOOL
TIME, TEXTS = Type.TIME, Type.TEXTS

# `attributes` and `context` are lists of "key=value": Neo4j properties cannot hold maps.
USER = Node(
    "User",
    # `handle` and `phone` are the ids of the contacts that stand for this user.
    {
        "handle": TEXT,
        "phone": TEXT,
        "timezone": TEXT,
        "attributes": TEXTS,
        "caution": TEXT,
        "ruled_out": TEXTS,
        "rule_confidence": FLOAT,  # what a habit must reach to become one of their rules
    },
    indexed=("handle", "phone"),
)
APP = Node(
    "App",
    {
        "name": TEXT,
        "description": TEXT,
        "snippets": TEXT,
        "version": TEXT,
        "popularity": FLOAT,
        "icon": TEXT,
        "url": TEXT,
        "listed": BOOL,  # came in a catalogue, as opposed to being seen on a phone
        "offered": BOOL,
        "attributes": TEXTS,
        "web_snippets": TEXT,  # what the operator's search service said of `web_query`
        "web_query": TEXT,
        "web_searched": TIME,
        "version_code": INT,
        "target_sdk": INT,
        "signer": TEXTS,  # fingerprints of its certificates
        "sha256": TEXTS,  # of its files
        "fault": TEXT,  # why its analysis failed
        "verdict": TEXT,
        "in_doubt": BOOL,  # a file's `benign` is not believed until an administrator judges
        "permissions_digest": TEXT,  # null where no permission data was supplied
        "risk_score": FLOAT,
        "risk_level": TEXT,
        "risk_reason": TEXT,
        "risk_contributions": TEXT,  # JSON: what adds up to the score
        "risk_access": TEXTS,  # the kinds of access that it has, which a person may rule out
        "risk_suspicion": FLOAT,
        "risk_digest": TEXT,  # the permissions that were scored
    },
)
CATEGORY = Node("Category", {})
PERMISSION = Node(
    "Permission", {"protection": TEXT, "group": TEXT, "severity": FLOAT, "description": TEXT}
)
SEGMENT = Node("Segment", {"name": TEXT, "size": INT})
CONTACT = Node("Contact", {})
LOCATION = Node(
    "Location", {"name": TEXT, "kind": TEXT, "lat": FLOAT, "lon": FLOAT, "attributes": TEXTS}
)
SENSOR = Node("Sensor", {})  # a key of the `context` stream
# IF `conditions` (JSON) THEN `attribute` is `value`. Its id is as an event's.
RULE = Node(
    "Rule",
    {
        "user": TEXT,
        "text": TEXT,
        "conditions": TEXT,
        "attribute": TEXT,
        "value": TEXT,
        "confidence": FLOAT,
        "support": FLOAT,
        "hits": INT,
        "cases": INT,
        "origin": TEXT,  # learned or own
        "state": TEXT,  # active, disabled or deleted
        "overrides": TEXTS,  # the rules that it beat where both applied
        "edited": TIME,  # null unless its person has touched it
    },
    indexed=("user",),
)

IN_CATEGORY = Edge(
    "IN_CATEGORY",
    {"predicted": BOOL, "confidence": FLOAT, "position": INT},
    source=APP,
    target=CATEGORY,
)
PART_OF = Edge("PART_OF", {}, source=CATEGORY, target=CATEGORY)
IN_SEGMENT = Edge("IN_SEGMENT", {}, source=USER, target=SEGMENT)
HAS_RULE = Edge("HAS_RULE", {}, source=USER, target=RULE, indexed=("target",))
REQUESTS = Edge("REQUESTS", {"max_sdk": INT}, source=APP, target=PERMISSION)
IS = Edge("IS", {}, source=CONTACT, target=USER, indexed=("target",))
LIKES = Edge(
    "LIKES",
    {"score": FLOAT, "own": FLOAT, "places": FLOAT, "contacts": FLOAT},
    source=USER,
    target=CATEGORY,
)

# `undated` is the JSON of the part of a total that no stored event accounts for.
_TOTAL = {"count": INT, "first": TIME, "last": TIME, "undated": TEXT}
USED = Edge("USED", {**_TOTAL, "seconds": FLOAT}, source=USER, target=APP)
CALLED = Edge(
    "CALLED", {**_TOTAL, "seconds": FLOAT}, source=USER, target=CONTACT, indexed=("target",)
)
VISITED = Edge("VISITED", _TOTAL, source=USER, target=LOCATION)
# `recent` holds the ids of the readings that decide every moment from `since` on.
SENSED = Edge("SENSED", {"last": TIME, "since": TIME, "recent": TEXTS}, source=USER, target=SENSOR)

# An empty `device` means that none was named.
_PER_DEVICE = ("source", "target", "device")
INSTALLED = Edge(
    "INSTALLED",
    {"device": TEXT, "version": TEXT, "time": TIME, "context": TEXTS},
    source=USER,
    target=APP,
    key=_PER_DEVICE,
)
UNINSTALLED = Edge(
    "UNINSTALLED", {"device": TEXT, "time": TIME}, source=USER, target=APP, key=_PER_DEVICE
)
DISMISSED = Edge("DISMISSED", {"time": TIME}, source=USER, target=APP)


def _event(name: str, target: Node, **details: Type) -> Edge:
    """One relationship for each thing that happened. `utc_offset` is in minutes east."""
    properties = {"id": TEXT, "time": TIME, "utc_offset": INT, **details, "context": TEXTS}
    indexed = ("source", "target") if target is CONTACT else ("source",)
    return Edge(name, properties, source=USER, target=target, key=("id",), indexed=indexed)


USAGE_EVENT = _event(
    "USAGE_EVENT", APP, count=INT, seconds=FLOAT, location=TEXT, recommendation=TEXT
)
CALL_EVENT = _event(
    "CALL_EVENT", CONTACT, count=INT, seconds=FLOAT, outcome=TEXT, location=TEXT, relationship=TEXT
)
VISIT_EVENT = _event("VISIT_EVENT", LOCATION, count=INT)
CONTEXT_EVENT = _event("CONTEXT_EVENT", SENSOR, value=TEXT, end=TIME)
INSTALL_EVENT = _event("INSTALL_EVENT", APP, device=TEXT, version=TEXT, recommendation=TEXT)
FEEDBACK_EVENT = _event("FEEDBACK_EVENT", APP, type=TEXT, device=TEXT, recommendation=TEXT)

NODES = (USER, APP, CATEGORY, PERMISSION, CONTACT, LOCATION, SENSOR, SEGMENT, RULE)
EVENTS = (USAGE_EVENT, CALL_EVENT, VISIT_EVENT, CONTEXT_EVENT, INSTALL_EVENT, FEEDBACK_EVENT)
EDGES = (
    *(IN_CATEGORY, PART_OF, REQUESTS, IS, LIKES, IN_SEGMENT, HAS_RULE),
    *(USED, CALLED, VISITED, SENSED, INSTALLED, UNINSTALLED, DISMISSED),
    *EVENTS,
)
