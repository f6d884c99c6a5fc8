"""What a learner learns, and how it predicts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from recommender.rules.conditions import Among, Between
from recommender.rules.errors import RuleError
from recommender.rules.rule import Condition, Rule
from recommender.rules.tables.table import Array, Kind, Table, encode

type Logic = Literal["deterministic", "probabilistic", "fuzzy"]
type Shares = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry for each row."""

    classes: Array  # names
    confidence: Array
    rule: Array  # position in `rules` of the rule that decided, or −1 for a default
    probabilities: Array  # rows by classes


def slope(x: Array, bound: float, blur: float) -> Array:
    """How far each number is above a bound."""
    return np.clip(0.5 + (x - bound) / blur / 2, 0, 1) if blur else x > bound


def degree(condition: Condition, table: Table) -> Array:
    """How far each row meets a condition: booleans, or 0 to 1 where its bounds are blurred."""
    column = table.columns[condition.attribute]
    if isinstance(condition, Among) and column.categories is not None:
        return np.array([condition.holds(v) for v in (*column.categories, None)])[column.values]
    if isinstance(condition, Between) and column.categories is None:
        x, c = column.values, condition
        above, beyond = slope(x, c.low, c.low_blur), slope(x, c.high, c.high_blur)
        below = 1 - beyond if c.high_blur else ~beyond
        return np.where(column.unknown, c.or_unknown, np.minimum(above, below))
    if isinstance(condition, Among) and not condition.values:
        return np.where(column.unknown, condition.or_unknown, condition.negated)
    raise RuleError(f'"{condition}" cannot be asked of a {column.kind}.')


@dataclass(frozen=True)
class RuleSet:
    """Ordered rules, then a default that always fires.

    A rule's strength is the least `degree` of its conditions. Each row has a weight of 1 to give
    out: in order, each rule takes as much of what is left as its strength, and the default takes
    the rest. So where nothing is blurred, the first rule that fires takes all. The probabilities
    are the rules' class shares, mixed by those weights; deterministic logic rounds them to 0 or 1.
    """

    target: str
    classes: tuple[str, ...]
    attributes: Mapping[str, Kind]
    rules: tuple[Rule, ...]
    shares: tuple[Shares, ...]  # of the classes, for each rule
    default: Rule  # has no conditions
    default_shares: Shares
    logic: Logic = "deterministic"
    seen: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # tested columns' categories

    @property
    def size(self) -> int:
        """The number of rules, counting the default."""
        return len(self.rules) + 1

    @property
    def needs(self) -> dict[str, Kind]:
        """The attributes that some rule tests: the columns that a table must have."""
        tested = {c.attribute for rule in self.rules for c in rule.conditions}
        return {name: kind for name, kind in self.attributes.items() if name in tested}

    def read(self, data: Any) -> Table:
        """The columns that the rules test, with categories spelled as the rules spell them."""
        table = encode(data, self.needs)
        columns = {name: table.columns[name].spelled_as(k) for name, k in self._spellings.items()}
        return Table(columns, table.height)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        known = {name: set(self.seen.get(name, ())) for name in self.needs}
        for condition in (c for rule in self.rules for c in rule.conditions):
            if isinstance(condition, Among):
                known[condition.attribute].update(condition.values)
        return {name: sorted(values) for name, values in known.items()}

    def predict(self, data: Any) -> Prediction:
        table = self.read(data)
        step = max(1, 2**23 // self.size)  # rows at a time, to bound the memory
        parts = [
            self.conclude(self.strengths(table.take(np.arange(i, min(i + step, table.height)))))
            for i in range(0, max(1, table.height), step)
        ]
        return Prediction(
            *map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True))
        )

    def strengths(self, table: Table) -> Array:
        """Rules by rows."""
        met = cache(lambda condition: degree(condition, table))
        strengths = np.ones(
            (len(self.rules), table.height), float if self.logic == "fuzzy" else bool
        )
        for strength, rule in zip(strengths, self.rules, strict=True):
            for condition in rule.conditions:
                np.minimum(strength, met(condition), out=strength)
        return strengths

    def conclude(self, strengths: Array) -> Prediction:
        """Predict from strengths (rules by rows). A rule that gets no weight may be given 0."""
        height = strengths.shape[1]
        mixed = np.zeros((height, len(self.classes)))
        left, most, deciding = np.ones(height), np.zeros(mixed.shape), np.full(mixed.shape, -1)
        shares = np.array([*self.shares, self.default_shares])
        for position, strength in enumerate([*strengths, np.ones(height)]):
            rows = np.flatnonzero(strength)
            rows = rows[left[rows] > 0]
            weight = np.minimum(strength[rows], left[rows])
            left[rows] -= weight
            given = weight[:, None] * shares[position]
            mixed[rows] += given
            index = position if position < len(self.rules) else -1
            deciding[rows] = np.where(given > most[rows], index, deciding[rows])
            most[rows] = np.maximum(given, most[rows])
        return _prediction(self.classes, mixed, deciding, self.logic)

    def __str__(self) -> str:
        return "\n".join(map(str, (*self.rules, self.default)))


@dataclass(frozen=True)
class Committee:
    """Rule sets with the same target, classes, attributes and logic, whose probabilities are
    averaged. In deterministic logic that is a count of votes."""

    members: tuple[RuleSet, ...]

    @property
    def target(self) -> str:
        return self.members[0].target

    @property
    def classes(self) -> tuple[str, ...]:
        return self.members[0].classes

    @property
    def attributes(self) -> Mapping[str, Kind]:
        return self.members[0].attributes

    @property
    def logic(self) -> Logic:
        return self.members[0].logic

    @property
    def seen(self) -> dict[str, tuple[str, ...]]:
        return {name: values for member in self.members for name, values in member.seen.items()}

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Every member's rules, one member after another."""
        return tuple(rule for member in self.members for rule in member.rules)

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def needs(self) -> dict[str, Kind]:
        return {name: kind for member in self.members for name, kind in member.needs.items()}

    def predict(self, data: Any) -> Prediction:
        table = encode(data, self.needs)
        return self.combine(member.predict(table) for member in self.members)

    def combine(self, predictions: Iterable[Prediction]) -> Prediction:
        """The members' vote. The deciding rule is that of the surest member on the winning side."""
        total: Array = np.zeros(())
        surest: Array = np.zeros(())
        deciding: Array = np.array(-1)
        offset = 0
        for member, said in zip(self.members, predictions, strict=True):
            total = total + said.probabilities
            sureness = said.probabilities * said.confidence[:, None]
            rule = np.where(said.rule < 0, -1, said.rule + offset)
            deciding = np.where(sureness > surest, rule[:, None], deciding)
            surest = np.maximum(surest, sureness)
            offset += len(member.rules)
        return _prediction(self.classes, total / len(self.members), deciding, "probabilistic")

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.members))


def _prediction(
    classes: tuple[str, ...], mixed: Array, deciding: Array, logic: Logic
) -> Prediction:
    rows, best = np.arange(len(mixed)), mixed.argmax(axis=1)
    probabilities = np.eye(len(classes))[best] if logic == "deterministic" else mixed
    return Prediction(
        np.array(classes)[best], mixed[rows, best], deciding[rows, best], probabilities
    )
