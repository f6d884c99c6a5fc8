"""Rules as a decision tree.

Rules that share no attribute are repeated under each other's branches, so a whole tree can be
exponentially larger than its list. This one shares equal subtrees, and grows a branch only when a
row takes it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recommender.rules.conditions import quoted
from recommender.rules.errors import RuleError
from recommender.rules.forms.cells import Categories, Intervals
from recommender.rules.forms.form import Form
from recommender.rules.tables.ruleset import RuleSet
from recommender.rules.tables.table import Array, Table

MOST_BRANCHES = 100_000  # past this, a row with no branch tries the rules that are left as a list
MOST_LINES = 5_000  # of a printed tree
_LEAF = -1


class _Node(NamedTuple):
    """Sets of rules and of attributes are the bits of an integer."""

    possible: int  # rules that no answer has ruled out
    partial: int  # those of them that an answer may have met only in part
    unasked: int  # attributes that they test
    asks: int  # the attribute, or _LEAF


class RuleTree(Form):
    """Each node asks for an attribute of the first rule that is still open."""

    def __init__(self, source: RuleSet) -> None:
        super().__init__(source)
        rules, places = source.rules, {name: n for n, name in enumerate(source.needs)}
        self._tested = [sum({1 << places[c.attribute] for c in rule.conditions}) for rule in rules]
        self._users: list[int] = []  # for each attribute, the rules that test it
        self._cells: list[Categories | Intervals] = []
        self._verdicts: list[list[tuple[int, int]]] = []  # by cell: failed and partial rules
        for name, kind in source.needs.items():
            uses = [
                (n, c) for n, r in enumerate(rules) for c in r.conditions if c.attribute == name
            ]
            cells = (Categories if kind == "category" else Intervals)(name, [c for _, c in uses])
            verdicts = np.zeros((2, cells.size, len(rules)), bool)
            for position, condition in uses:
                verdicts[:, :, position] |= cells.judge(condition)
            self._users.append(sum({1 << position for position, _ in uses}))
            self._cells.append(cells)
            self._verdicts.append([(_bits(f), _bits(p)) for f, p in zip(*verdicts, strict=True)])
        self._nodes: list[_Node] = []
        self._numbers: dict[_Node, int] = {}
        self._branches: dict[tuple[int, int], int] = {}
        self._node((1 << len(rules)) - 1, 0, (1 << len(places)) - 1)

    @property
    def nodes(self) -> int:
        """How many have been grown."""
        return len(self._nodes)

    def strengths(self, table: Table) -> Array:
        strengths, ends = self._no_strengths(table), self._descend(table)
        order = ends.argsort()
        numbers, starts = np.unique(ends[order], return_index=True)
        doubtful = defaultdict(list)
        for number, rows in zip(numbers, np.split(order, starts)[1:], strict=True):
            node = self._nodes[number]
            for rule in _positions(node.possible):
                if node.asks == _LEAF and not node.partial >> rule & 1:
                    strengths[rule, rows] = 1
                else:
                    doubtful[rule].append(rows)
        for rule, parts in doubtful.items():
            self._try(self.source.rules[rule], table, np.concatenate(parts), strengths[rule])
        return strengths

    def _descend(self, table: Table) -> Array:
        """The node at which each row ends. All rows take each step together."""
        at, rows = np.zeros(table.height, int), np.arange(table.height)
        answers = np.array([cells.of(table.columns[cells.name]) for cells in self._cells])
        width = max((cells.size for cells in self._cells), default=1)
        while len(rows):
            numbers, which = np.unique(at[rows], return_inverse=True)
            asks = np.array([self._nodes[number].asks for number in numbers.tolist()])[which]
            rows, asks = rows[asks != _LEAF], asks[asks != _LEAF]
            if not len(rows):
                break
            self.tests += len(rows)
            steps, which = np.unique(at[rows] * width + answers[asks, rows], return_inverse=True)
            reached = np.array([self._follow(*divmod(step, width)) for step in steps.tolist()])[
                which
            ]
            moved = reached != at[rows]
            at[rows] = reached
            rows = rows[moved]
        return at

    def _follow(self, number: int, cell: int) -> int:
        """The node down a branch; or the same node, if the tree may not grow that branch."""
        if (number, cell) not in self._branches:
            if len(self._branches) >= MOST_BRANCHES:
                return number
            possible, partial, unasked, asks = self._nodes[number]
            failed, blurred = self._verdicts[asks][cell]
            child = self._node(possible & ~failed, partial | blurred, unasked ^ 1 << asks)
            self._branches[number, cell] = child
        return self._branches[number, cell]

    def _node(self, possible: int, partial: int, unasked: int) -> int:
        waiting = 0
        for attribute in _positions(unasked):
            waiting |= self._users[attribute]
        if certain := possible & ~waiting & ~partial:
            possible &= certain ^ (certain - 1)  # no rule after the first of them matters
        unasked = sum(1 << a for a in _positions(unasked) if self._users[a] & possible)
        asks = _LEAF
        if unasked:
            choices = self._tested[next(_positions(possible & waiting))] & unasked
            asks = max(_positions(choices), key=lambda a: (self._users[a] & possible).bit_count())
        node = _Node(possible, partial & possible, unasked, asks)
        if node not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]

    def __str__(self) -> str:
        """The whole tree. A subtree that recurs is printed once, and then named by its line."""
        whole, lines, printed = RuleTree(self.source), list[str](), dict[int, int]()
        stack = [(0, 0, "always")]
        while stack:
            number, depth, answer = stack.pop()
            if len(lines) == MOST_LINES or len(whole._branches) >= MOST_BRANCHES:
                raise RuleError(
                    f"As a tree these rules are past the limit of {MOST_LINES:,} lines or "
                    f"{MOST_BRANCHES:,} branches. Show them as a list or a network."
                )
            line = f"{len(lines) + 1:>4}  {'|  ' * depth}{answer}"
            if whole._nodes[number].asks == _LEAF:
                line += f": {whole._conclusion(whole._nodes[number])}"
            elif number in printed:
                line += f": as under line {printed[number]}"
            else:
                printed[number] = len(lines) + 1
                stack += [(child, depth + 1, text) for child, text in whole._children(number)][::-1]
            lines.append(line)
        return "\n".join(lines)

    def _children(self, number: int) -> list[tuple[int, str]]:
        cells, leading = self._cells[self._nodes[number].asks], defaultdict(list)
        for cell in range(cells.size):
            leading[self._follow(number, cell)].append(cell)
        if len(leading) == 1:
            return [(child, f"whatever {quoted(cells.name)} is") for child in leading]
        return [(child, cells.describe(chosen)) for child, chosen in leading.items()]

    def _conclusion(self, leaf: _Node) -> str:
        rules = self.source.rules
        said = [f"{quoted(rules[n].value)} (rule {n + 1})" for n in _positions(leaf.possible)]
        if leaf.possible == leaf.partial:
            said.append(f"{quoted(self.source.default.value)} (default)")
        return said[0] if len(said) == 1 else f"a blend of {', '.join(said)}"


def _bits(chosen: Array) -> int:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


def _positions(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
