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
# A subquery that stays inside an expression is printed with its labels moved to a WHERE.
_NESTED_PATTERN = re.compile(r"\bMATCH\b(.*?)(?=\b(?:WHERE|RETURN|WITH|MATCH|OPTIONAL)\b|}|$)")
_HAS_RELATIONSHIP = re.compile(
    r"(?:[\w`]+ = )?\([\w`:]*\)<?-(?:\[[\w`:|]*(?:\*[1-9][\d.]*)?\])?->?\(.*"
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
        for pattern in _NESTED_PATTERN.findall(details):
            if not all(_HAS_RELATIONSHIP.fullmatch(part.strip()) for part in pattern.split(",")):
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
