"""The two stores. Neither knows about recommending, and one contract suite runs on both."""

from contextlib import closing

from graph.settings import Settings
from graph.stores.base import Entry, Store, Transaction, has_data

__all__ = [
    "EMBEDDED_FILE",
    "Entry",
    "Store",
    "Transaction",
    "has_idle_embedded_store",
    "open_store",
]

EMBEDDED_FILE = "graph.sqlite"


def open_store(settings: Settings) -> Store:
    """The configured store. It connects when first used, so make it after any fork."""
    if settings.neo4j_uri:
        from graph.stores.neo4j import Neo4jStore

        return Neo4jStore(settings)
    from graph.stores.sqlite import SqliteStore

    return SqliteStore(settings.folder() / EMBEDDED_FILE)


def has_idle_embedded_store(settings: Settings) -> bool:
    """Whether Neo4j is configured, although the home holds an embedded store with data."""
    if not settings.neo4j_uri or not (settings.home / EMBEDDED_FILE).exists():
        return False
    with closing(open_store(settings.model_copy(update={"neo4j_uri": None}))) as embedded:
        head = embedded.stored_head()
    return head is not None and has_data(head)
