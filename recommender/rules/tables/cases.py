"""Training rows in the form that learners work on.

A set of rows is a Python integer with a bit for each, so that trying a change to a rule costs a few
ANDs and a count.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.rules.tables.scales import Bins, Scale, scaled
from recommender.rules.tables.table import Array, Kind, Table


class Term(NamedTuple):
    """A condition: the attribute's position, and a boolean for each slot of its scale."""

    attribute: int
    slots: bytes

    @property
    def mask(self) -> Array:
        return np.frombuffer(self.slots, bool)


class Draft(NamedTuple):
    """A rule in the making. A list of them is ordered, and its last has no terms."""

    terms: tuple[Term, ...]
    label: int


@dataclass(frozen=True, eq=False)
class Cases:
    target: str
    classes: tuple[str, ...]
    attributes: Mapping[str, Kind]
    scales: tuple[Scale, ...]
    codes: Array  # scales by rows
    labels: Array
    seen: Mapping[str, tuple[str, ...]]  # each column's categories
    calibrated: bool = True  # whether confidence is wanted, and not only classes
    _covers: dict[Term, int] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> Cases:
        return replace(self, codes=self.codes.take(rows, axis=1), labels=self.labels[rows])

    def counts(self, rows: Array | slice = slice(None)) -> Array:
        return np.bincount(self.labels[rows], minlength=len(self.classes))

    def meets(self, term: Term, rows: Array) -> Array:
        slots: Array = self.codes[term.attribute].take(rows)
        return term.mask.take(slots)

    def cover(self, terms: Iterable[Term]) -> int:
        """The set of rows that meet every term."""
        rows = self.everyone
        for term in terms:
            if term not in self._covers:
                self._covers[term] = packed(term.mask.take(self.codes[term.attribute]))
            rows &= self._covers[term]
        return rows

    def octets(self, members: int) -> bytes:
        """A set of rows, in whole 64-bit words."""
        return members.to_bytes(len(self) // 64 * 8 + 8, "little")

    def rows(self, members: int) -> Array:
        octets = np.frombuffer(self.octets(members), np.uint8)
        return np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))

    def tally(self, members: int) -> list[int]:
        """How many of a set of rows are in each class."""
        return [(members & kind).bit_count() for kind in self.of_class]

    def majority(self, members: int) -> int:
        """The commonest class in a set of rows; on a tie, the commoner in all."""
        return int(np.argmax(self.tally(members) + self.prior))

    def right(self, drafts: list[Draft]) -> int:
        """The set of rows that an ordered list classifies correctly."""
        right = 0
        for draft in reversed(drafts):
            right = self.overruled(right, self.cover(draft.terms), draft.label)
        return right

    def overruled(self, right: int, cover: int, label: int) -> int:
        """The rows that are right once a rule is put before those that got `right` right."""
        return right ^ (cover & (right ^ self.of_class[label]))

    @cached_property
    def everyone(self) -> int:
        return (1 << len(self)) - 1

    @cached_property
    def of_class(self) -> list[int]:
        return [packed(self.labels == label) for label in range(len(self.classes))]

    @cached_property
    def prior(self) -> Array:
        return self.counts() / len(self)

    @cached_property
    def sizes(self) -> Array:
        return np.array([scale.size for scale in self.scales], np.int64)

    @cached_property
    def numeric(self) -> Array:
        return np.array([isinstance(scale, Bins) for scale in self.scales], bool)

    @cached_property
    def logs(self) -> Array:
        """log₂ of every possible count, with 0 for 0."""
        return np.log2(np.arange(len(self) + 257).clip(1))


def packed(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def merged(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The same conjunction, with one term for each attribute."""
    masks: dict[int, Array] = {}
    for term in terms:
        masks[term.attribute] = masks.get(term.attribute, True) & term.mask
    return tuple(Term(attribute, mask.tobytes()) for attribute, mask in masks.items())


def prepare(
    table: Table, labels: Array, target: str, classes: tuple[str, ...], kinds: Mapping[str, Kind]
) -> Cases:
    """Columns and rows are sorted by content, so that their order in the table decides no tie."""

    def content(pair: tuple[Scale, Array]) -> tuple[int, list[int], str]:
        scale, slots = pair
        return scale.size, np.bincount(slots * len(classes) + labels).tolist(), scale.name

    found = (scaled(name, column, labels) for name, column in table.columns.items())
    usable = sorted(found, key=content)
    codes = np.array([slots for _, slots in usable], np.uint8).reshape(len(usable), len(labels))
    scales = tuple(scale for scale, _ in usable)
    seen = {name: c.categories for name, c in table.columns.items() if c.categories}
    cases = Cases(target, classes, kinds, scales, codes, labels.astype(np.int64), seen)
    return cases.take(np.lexsort([*codes, labels]))
