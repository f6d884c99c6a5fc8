"""Judging a query by Neo4j's plan for it.

Vouch's bookkeeping nodes have no relationships, so a query can find one only by its label, by its
internal id, or by scanning every node.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from graph.cypher.text import masked
from graph.errors import InvalidInput

type Plan = Mapping[str, Any]

# Anything else is refused, so an operator that a later Neo4j adds reaches nothing.
_READING = re.compile(
    r"""
    Argument | EmptyRow | ProduceResults | Projection | Filter | Unwind | CacheProperties | Eager
    | (Exhaustive)?Limit | Skip | (Partial)?(Sort|Top|Top1WithTies) | (Ordered)?(Distinct|Union)
    | (Eager|Ordered)Aggregation | (Node|Relationship)CountFromCountStore
    | Node(ByLabel|(Unique)?Index\w*)(Scan|Seek|SeekByRange) | MultiNodeIndexSeek
    | (Union|Intersection|Subtraction)NodeByLabelsScan | AssertSame(Node|Relationship)
    | (Directed|Undirected)(All|Union)?Relationship\w+ | ProjectEndpoints
    | (Optional|VarLength)?Expand | (Stateful)?ShortestPath | Repeat | Trail | NullifyMetadata
    | Optional | Anti | CartesianProduct | (Node|Value)(LeftOuter|RightOuter)?HashJoin
    | (Let)?(SelectOr)?(Anti)?(Semi|Conditional|RollUp)?Apply | Triadic(Selection|Build|Filter)
    | ArgumentTracker | PreserveOrder | AllNodesScan
    """,
    re.VERBOSE,
)
_NEXT_CLAUSE = re.compile(r"(?<=[)}+*]) +[A-Z]")
_HAS_RELATIONSHIP = re.compile(
    r"(?:[\w`]+ = )?\([\w`:]*\)<?-(?:\[[\w`:|]*(?:\*[1-9][\d.]*)?\])?->?\("
)


def check(plan: Plan) -> None:
    for operator, details in _steps(plan):
        if not _READING.fullmatch(operator):
            raise InvalidInput(
                f"The query needs Neo4j's {operator} step, which is not allowed. "
                "Queries only read the graph, and find nodes by label and `id`."
            )
        if re.search(r"[:|&]`?_", details):
            raise InvalidInput("Labels that start with _ are Vouch's own, and cannot be queried.")
        if not all(map(_HAS_RELATIONSHIP.match, _nested_patterns(details))):
            raise InvalidInput(
                "A subquery this deep in an expression must follow a relationship. "
                "Compute it first, in a WITH of its own."
            )
    if scans_every_node(plan):
        raise InvalidInput("Give the pattern's first node a label, as in MATCH (a:App).")


def scans_every_node(plan: Plan) -> bool:
    return any(
        operator == "AllNodesScan" or (operator == "NodeCountFromCountStore" and "()" in details)
        for operator, details in _steps(plan)
    )


def _steps(plan: Plan) -> Iterator[tuple[str, str]]:
    yield re.split(r"[@(]", plan["operatorType"])[0], masked(plan["args"].get("Details", ""))
    for child in plan.get("children", ()):
        yield from _steps(child)


def _nested_patterns(details: str) -> Iterator[str]:
    """A subquery inside an expression gets no steps. It is printed, its labels moved to a WHERE."""
    for clause in re.finditer(r"\bMATCH ", details):
        start, depth = clause.end(), 0
        for place in range(start, len(details)):
            mark = details[place]
            depth += (mark in "([{") - (mark in ")]}")
            if depth < 0 or (depth == 0 and _NEXT_CLAUSE.match(details, place)):
                break
            if depth == 0 and mark == ",":
                yield details[start:place].strip()
                start = place + 1
        yield details[start:].strip()
