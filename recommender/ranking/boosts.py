"""Contributions that depend on the request: its context, and what the person lately did."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recommender.ranking.query import Boost, Floats, Ints
from recommender.ranking.tables import Lists, Tables, find

OVERSHOOT = 2.0  # log-odds by which a pull of 1 lifts an app above the person's best
DISMISSAL = 1.0  # log-odds lost by the app that is closest to a dismissed one
PATIENCE = 2  # impressions that an app gets for nothing
FATIGUE = 0.6
_CATEGORY_APPS, _CATEGORY_PULL = 30, 0.5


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


def strongest_pull(lists: Lists, rows: Sequence[int], heeds: Sequence[float] = ()) -> Pull:
    """Every app of those rows, with the row that pulls it hardest. `heeds` scales each row."""
    spans = [lists.span(row) for row in rows]
    apps = np.concatenate([lists.apps[span] for span in spans])
    strengths = np.concatenate([lists.weights[span] for span in spans])
    sizes = [span.stop - span.start for span in spans]
    causes = np.repeat(rows, sizes)
    if heeds:
        strengths = strengths * np.repeat([heeds[row] for row in rows], sizes)
    if len(rows) == 1:
        return Pull(apps, strengths, causes)
    return strongest_of([Pull(apps, strengths, causes)])


def strongest_of(pulls: Iterable[Pull]) -> Pull:
    apps, strengths, causes = map(np.concatenate, zip(*pulls, strict=True))
    order = np.lexsort((causes, -strengths, apps))
    order = order[np.diff(apps[order], prepend=-1) > 0]
    return Pull(apps[order], strengths[order], causes[order])


def related(tables: Tables, seeds: Sequence[int]) -> dict[str, Pull]:
    """What goes with these apps. One that few people use falls back on its text, then category."""
    used = [app for app in seeds if len(tables.neighbours[app])]
    described = [app for app in seeds if app not in used and len(tables.alike[app])]
    bare = [app for app in seeds if app not in used and app not in described]
    pulls = {}
    if used:
        pulls["similar_apps"] = _joint_pull(tables.neighbours, used)
    if described:
        pull = _joint_pull(tables.alike, described)
        pulls["text"] = pull._replace(strengths=np.sqrt(pull.strengths))
    for app in (app for app in bare if len(tables.categories[app])):
        apps = np.sort(tables.charts[tables.categories[app].item(-1)][:_CATEGORY_APPS])
        pull = Pull(apps, np.full(len(apps), _CATEGORY_PULL), np.full(len(apps), app))
        pulls["categories"] = strongest_of([pull, pulls.get("categories", pull)])
    return pulls


def feedback(tables: Tables, dismissed: Sequence[int], ignored: Mapping[int, int]) -> list[Boost]:
    """Against the apps that are close to dismissed ones, and those shown often to no effect."""
    boosts = []
    if dismissed:
        for lists in tables.neighbours, tables.alike:
            apps, strengths, causes = strongest_pull(lists, dismissed)
            boosts.append(Boost("feedback", apps, -DISMISSAL * strengths**2, causes))
    if tired := sorted(app for app, count in ignored.items() if count > PATIENCE):
        excess = np.array([ignored[app] for app in tired]) / PATIENCE
        apps = np.array(tired, np.int32)
        boosts.append(Boost("feedback", apps, -FATIGUE * np.log(excess), apps))
    return [boost for boost in boosts if len(boost.apps)]


def _joint_pull(lists: Lists, rows: Sequence[int]) -> Pull:
    """The rows' pulls added up, and scaled down if the strongest is then above 1."""
    pull = strongest_pull(lists, rows)
    if len(rows) == 1:
        return pull
    totals = np.zeros(len(pull.apps))
    for row in rows:
        totals[pull.apps.searchsorted(lists[row])] += lists.weights[lists.span(row)]
    return pull._replace(strengths=totals / totals.max(initial=1))
