"""Researchers' Cypher: read-only, limited, and with the same answers from both stores.

Every query's child process imports this package, so it imports nothing heavy.
"""

from graph.cypher.copy import discard_copy
from graph.cypher.running import Answer, run_cypher

__all__ = ["Answer", "discard_copy", "run_cypher"]
