"""What one person's readings say at each of their moments. Times are epoch milliseconds.

A reading holds from its time until its `end`, else until the next reading of its key, else for a
day. Where several hold, the one that began last applies, so a long interval resumes after a
shorter one inside it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter

_DAY = 86_400_000

type Reading = tuple[str, int, int | None, str]  # key, time, end and value
type Span = tuple[int, int, str]  # start, stop and value


class Timeline:
    """It moves only forwards, so a person's whole history costs one pass."""

    def __init__(self, readings: Iterable[Reading]) -> None:
        by_key = defaultdict(list)
        for reading in readings:
            by_key[reading[0]].append(reading)
        changes = [
            (at, key, value) for key, own in by_key.items() for at, value in _changes(_spans(own))
        ]
        self._to_come = sorted(changes, key=itemgetter(0))[::-1]
        self.values: dict[str, str] = {}

    def advance(self, moment: int) -> bool:
        """Bring `values` up to this moment, and say whether they may have changed."""
        before = len(self._to_come)
        while self._to_come and self._to_come[-1][0] <= moment:
            _, key, value = self._to_come.pop()
            if value is None:
                del self.values[key]
            else:
                self.values[key] = value
        return len(self._to_come) < before


def _spans(readings: list[Reading]) -> list[Span]:
    """By start. Of those that begin together, the shortest comes last, and so applies."""
    following = dict(pairwise(sorted({reading[1] for reading in readings})))
    spans = [
        (time, end or following.get(time, time + _DAY), value) for _, time, end, value in readings
    ]
    return sorted(spans, key=lambda span: (span[0], -span[1], span[2]))


def _changes(spans: Iterable[Span]) -> Iterator[tuple[int, str | None]]:
    """One sweep, with a stack of the spans that have begun and may still hold."""
    begun: list[tuple[int, str]] = []

    def endings(until: float) -> Iterator[tuple[int, str | None]]:
        while begun and (stop := begun[-1][0]) <= until:
            while begun and begun[-1][0] <= stop:
                begun.pop()
            if stop < until:
                yield stop, begun[-1][1] if begun else None

    for start, stop, value in spans:
        yield from endings(start)
        begun.append((stop, value))
        yield start, value
    yield from endings(math.inf)
