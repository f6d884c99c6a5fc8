"""The two stores. Neither knows about recommending, and one contract suite runs on both."""

from graph.settings import Settings
from graph.stores.base import Entry, Store, Transaction

__all__ = ["Entry", "Store", "Transaction", "open_store"]


def open_store(settings: Settings) -> Store:
    """The configured store. It connects when first used, so make it after any fork."""
    if settings.neo4j_uri:
        from graph.stores.neo4j import Neo4jStore

        return Neo4jStore(settings)
    from graph.stores.sqlite import SqliteStore

    return SqliteStore(settings.folder() / "graph.sqlite")
