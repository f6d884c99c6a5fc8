"""Contributions that depend on the request: apps taken up since training, and its context."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recommender.ranking.query import Boost, Floats, Ints
from recommender.ranking.tables import Lists, find

OVERSHOOT = 2.0  # log-odds by which a pull of 1 lifts an app above the person's best


class Pull(NamedTuple):
    apps: Ints  # ascending
    strengths: Floats  # 0 to 1
    causes: Ints

    def without(self, ascending: Ints) -> Pull:
        kept = find(ascending, self.apps) < 0
        return Pull(self.apps[kept], self.strengths[kept], self.causes[kept])

    def boost(self, name: str, bases: Floats, top: float) -> Boost:
        """strength · (top − base + OVERSHOOT).

        A fixed amount would swamp a newcomer's flat list or never reach into a regular's steep
        one, so an app covers a share of its own distance from the top.
        """
        gaps = np.maximum(top - bases.astype(np.float64), 0)
        return Boost(name, self.apps, self.strengths * (gaps + OVERSHOOT), self.causes)


def strongest_pull(lists: Lists, rows: Sequence[int]) -> Pull:
    """Every app of those rows, with the row that pulls it hardest."""
    spans = [lists.span(row) for row in rows]
    apps = np.concatenate([lists.apps[span] for span in spans])
    strengths = np.concatenate([lists.weights[span] for span in spans])
    causes = np.repeat(rows, [span.stop - span.start for span in spans])
    if len(rows) == 1:
        return Pull(apps, strengths, causes)
    order = np.lexsort((causes, -strengths, apps))
    order = order[np.diff(apps[order], prepend=-1) > 0]
    return Pull(apps[order], strengths[order], causes[order])
