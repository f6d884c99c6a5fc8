"""What a model holds: flat arrays that processes can share, and the names that go with them."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recommender.ranking.query import Floats, Ints

# The columns of `Tables.parts`. Popularity is what remains of a candidate's score.
PARTS = ("similar_apps", "contacts", "places", "categories", "segment", "text")
CAUSES = 5
SOURCES = ("popular", "personal", "contacts", "places")
# People are weighed in cohorts by how many apps they have: the fewest in each.
COHORTS = {"cold": 0, "light": 1, "regular": 8, "heavy": 24}
COLD, STRANGER = 0, -1


@dataclass(frozen=True, slots=True)
class Lists:
    """Numbered lists of apps, end to end, with a weight for each entry where one is needed."""

    starts: Ints
    apps: Ints
    weights: Floats

    def span(self, row: int) -> slice:
        return slice(self.starts.item(row), self.starts.item(row + 1))

    def __getitem__(self, row: int) -> Ints:
        return self.apps[self.span(row)]


@dataclass(frozen=True, slots=True)
class Tables:
    """Lists are in order of app unless a comment says otherwise."""

    candidates: Lists  # by user, weighted by score
    parts: Floats  # candidates × PARTS, then a row of zeros for top-ups
    causes: Ints  # likewise: two apps, a place, 3 · category + its strongest part, an app; or -1
    sources: Ints  # by user: an index into SOURCES
    cohorts: Ints  # by user: an index into COHORTS
    extremes: Floats  # users × 2: the most that a top-up may score, and the best candidate's score
    hidden: Lists  # by user
    owned: Lists  # by user: the apps that they count towards in any pool
    neighbours: Lists  # by app, weighted 0 to 1
    alike: Lists  # by app: those described like it, weighted by cosine
    dismissed: Lists  # by user, weighted by their order in time
    ignored: Lists  # by user, weighted by fruitless impressions
    trends: Lists  # by place, then for everybody; weighted by how far they outrun their past
    contexts: Lists  # by context, weighted 0 to 1
    members: Lists  # by category
    charts: Lists  # by category, the most popular first
    categories: Lists  # by app: its categories
    chart: Ints  # every app, the most popular first
    popularity: Floats  # by app
    priors: Floats  # COHORTS, then STRANGER × apps: the contribution of popularity
    standing: Ints  # by app: a `reasons.Standing`
    yardstick: Ints  # rows of a user, an app held out from them, and the place that it got

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for table in fields(self):
            value = getattr(self, table.name)
            if table.type is Lists:
                arrays |= {f"{table.name}_{f.name}": getattr(value, f.name) for f in fields(Lists)}
            else:
                arrays[table.name] = value
        return arrays

    @classmethod
    def load(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        # A plain view shares the pages of a memory map, and is several times quicker to slice.
        plain = {name: np.asarray(array) for name, array in arrays.items()}
        if "yardstick" not in plain:
            plain = _from_format_1(plain)
        tables: dict[str, Any] = {
            table.name: Lists(*(plain[f"{table.name}_{f.name}"] for f in fields(Lists)))
            if table.type is Lists
            else plain[table.name]
            for table in fields(cls)
        }
        return cls(**tables)


def _from_format_1(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """A snapshot that knew nothing of text, segments, feedback or trends."""
    users, apps = len(arrays["sources"]), len(arrays["chart"])
    rows = {
        "alike": apps,
        "dismissed": users,
        "ignored": users,
        "trends": len(arrays["contexts_starts"]),
    }
    added: dict[str, NDArray[Any]] = {
        "parts": np.pad(arrays["parts"], [(0, 0), (0, 2)]),
        "causes": np.pad(arrays["causes"], [(0, 0), (0, 1)], constant_values=-1),
        "yardstick": np.empty((0, 3), np.int32),
    }
    for name, count in rows.items():
        added[f"{name}_starts"] = np.zeros(count + 1, np.int64)
        added[f"{name}_apps"], added[f"{name}_weights"] = np.empty(0, np.int32), np.empty(0)
    return arrays | added


@dataclass(frozen=True, slots=True)
class Names:
    users: list[str]
    apps: list[str]
    app_names: list[str]
    categories: list[str]
    place_names: list[str | None]
    contexts: list[list[str]]  # key and value; the places come first, in their own order


def find(ascending: Ints, apps: Ints) -> Ints:
    """Where each of `apps` is in `ascending`, or -1."""
    if not len(ascending):
        return np.full(len(apps), -1)
    at = ascending.searchsorted(apps)
    return np.where(ascending.take(at, mode="clip") == apps, at, -1)
