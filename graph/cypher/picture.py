"""Draws the schema: `python -m graph.cypher.picture > docs/schema.svg`.

Each relationship type is an arrow in a row of its own. Each label is a box that spans the rows of
its relationships, to the right of the labels that it is joined to and that are declared before it.
A relationship between two nodes of one label leaves its box and turns back.
"""

from collections.abc import Iterator

from graph.schema import EDGES, EVENTS, NODES
from graph.shapes import Edge, Node

_WIDTH, _GAP, _ROW, _MARGIN, _LOOP = 120, 170, 34, 12, 90
_HEADER = """\
<title>The labels and relationship types of Vouch's graph</title>
<style>
text { font: 12px sans-serif; text-anchor: middle; fill: #1f2933 }
rect + text { font: bold 16px sans-serif }
rect { fill: #e3eefb; stroke: #14467a }
line { stroke: #14467a; stroke-width: 1.5; marker-end: url(#head) }
.event { stroke-dasharray: 5 4 }
</style>
<marker id="head" orient="auto" refX="7" refY="3" markerWidth="7" markerHeight="6">
<path d="M0 0L7 3L0 6" fill="#14467a"/>
</marker>"""


def draw() -> str:
    lefts: dict[Node, int] = {}
    for node in NODES:
        lefts[node] = max((lefts[each] + _WIDTH + _GAP for each in _parents(node)), default=_MARGIN)
    order = dict.fromkeys(node for root in NODES for node in _descendants(root))
    edges = (edge for node in order for edge in _arriving(node))
    rows = {edge: _MARGIN + _ROW * place + _ROW // 2 for place, edge in enumerate(edges)}

    width, height = max(lefts.values()) + _WIDTH + _LOOP + _MARGIN, len(rows) * _ROW + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        _HEADER,
        f'<path d="M0 0H{width}V{height}H0" fill="white"/>',
        *(_arrow(edge, lefts, y) for edge, y in rows.items()),
        *(_box(node, left, rows) for node, left in lefts.items()),
        "</svg>",
    ]
    return "\n".join(lines)


def _ends(edge: Edge) -> list[Node]:
    """Left, then right."""
    return sorted((edge.source, edge.target), key=NODES.index)


def _arriving(node: Node) -> list[Edge]:
    """Those that join it from the left, the nearest first."""
    edges = (edge for edge in EDGES if _ends(edge)[1] is node)
    return sorted(edges, key=lambda edge: -NODES.index(_ends(edge)[0]))


def _parents(node: Node) -> set[Node]:
    return {_ends(edge)[0] for edge in _arriving(node)} - {node}


def _descendants(node: Node) -> Iterator[Node]:
    """Depth first. A label that others also reach comes last, so their arrows pass below."""
    yield node
    children = [child for child in NODES if node in _parents(child)]
    for child in sorted(children, key=lambda child: len(_parents(child))):
        yield from _descendants(child)


def _arrow(edge: Edge, lefts: dict[Node, int], y: int) -> str:
    left, right = _ends(edge)
    if left is right:
        x = lefts[left] + _WIDTH
        return (
            f'<path d="M{x} {y - 2}h{_LOOP - 10}v10" fill="none" stroke="#14467a" '
            f'stroke-width="1.5"/><line x1="{x + _LOOP - 10}" y1="{y + 8}" x2="{x}" y2="{y + 8}"/>'
            f'<text x="{x + _LOOP // 2}" y="{y - 7}">{edge}</text>'
        )
    sides = {left: lefts[left] + _WIDTH, right: lefts[right]}
    style = ' class="event"' if edge in EVENTS else ""
    return (
        f'<line{style} x1="{sides[edge.source]}" y1="{y}" x2="{sides[edge.target]}" y2="{y}"/>'
        f'<text x="{sides[left] + _GAP // 2}" y="{y - 5}">{edge}</text>'
    )


def _box(node: Node, left: int, rows: dict[Edge, int]) -> str:
    spanned = [y for edge, y in rows.items() if node in _ends(edge)]
    top, bottom = min(spanned) - _ROW // 2 + 3, max(spanned) + _ROW // 2 - 3
    return (
        f'<rect x="{left}" y="{top}" width="{_WIDTH}" height="{bottom - top}" rx="10"/>'
        f'<text x="{left + _WIDTH // 2}" y="{(top + bottom) // 2 + 6}">{node}</text>'
    )


if __name__ == "__main__":
    print(draw())
