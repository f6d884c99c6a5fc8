"""What a caller gives the model, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True, slots=True)
class Shelf:
    """The live state of every app, by its position in `Model.apps`."""

    allowed: NDArray[np.bool_]
    risk: NDArray[np.float32]  # 0 to 1


class Habit(NamedTuple):
    """The app that one of the person's rules names for this moment."""

    app: int
    confidence: float
    when: str  # the rule's conditions in words, such as "on Tue 17:30-18:45"


@dataclass(frozen=True, slots=True)
class Query:
    user: str | None
    n: int
    hidden: Ints
    recent: tuple[int, ...] = ()  # apps taken up since training
    category: str | None = None
    context: Mapping[str, str] = field(default_factory=dict)
    dismissed: tuple[int, ...] = ()  # the latest
    ignored: Mapping[int, int] = field(default_factory=dict)  # fruitless impressions, by app
    like: tuple[int, ...] = ()  # apps that the caller names, in place of a person's own
    diversity: float = 0  # 0 to 1
    trending: bool = False
    habit: Habit | None = None


class Boost(NamedTuple):
    """A contribution made at request time, and the app or context that caused it."""

    name: str
    apps: Ints  # ascending
    amounts: Floats
    causes: Ints
    when: str = ""  # of a habit


class Ranked(NamedTuple):
    """Apps, best first. The fields after `source` are what `Model.explain` works from."""

    apps: Ints
    scores: Floats
    source: str
    bases: Floats  # the scores before boosts and risk
    slots: Ints  # rows of the stored candidates; -1 for a top-up
    boosts: tuple[Boost, ...]


class Explanation(NamedTuple):
    contributions: dict[str, float]  # they add up to the score
    reasons: list[str]
