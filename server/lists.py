"""Pages of apps, for the API and the command line alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np

from graph.errors import InvalidInput, NotFound, Unavailable
from graph.files import as_stored
from recommender.context import LOCATION, clock_context
from recommender.ranking.model import Model, Query, Ranked, Shelf
from recommender.ranking.selection import NOTHING
from server import cursors
from server.habits.pulls import habit_at
from server.limits import NO_LIMITS, Limits, narrowed
from server.live.catalogue import Catalogue
from server.live.follower import Follower
from server.live.people import History
from server.live.stage import Stage
from server.times import local_time
from workers.snapshots import Snapshot

SAFEST_AMONG = 30  # `safest` sorts each run of this many apps, most relevant first
_NO_HISTORY = History(NOTHING.apps, (), (), {})

type Order = Literal["balanced", "safest"]
type Page = dict[str, Any]


@dataclass(slots=True)
class Paging:
    n: int = 10
    offset: int = 0
    cursor: str | None = None
    order: Order = "balanced"

    def served(self) -> Sequence[int]:
        if self.cursor and self.offset:
            raise InvalidInput("cursor: give a cursor or an offset, not both.")
        return cursors.decode(self.cursor) if self.cursor else ()

    def depth(self, served: Sequence[int]) -> int:
        """How much of the ranking to ask for: one more than is needed tells if more follow."""
        depth = self.offset + len(served) + self.n + 1
        return depth + -depth % SAFEST_AMONG if self.order == "safest" else depth


@dataclass(slots=True)
class Situation:
    category: str | None = None
    time: str | None = None
    context: Mapping[str, str] = field(default_factory=dict)
    diversity: float = 0
    limits: Limits = NO_LIMITS


def recommend(live: Follower, user: str, paging: Paging, situation: Situation) -> Page:
    stage, served = live.stage, paging.served()
    model, shelf = _trained(live, stage).model, narrowed(stage, situation.limits, user)
    query = _query(live, stage, user, paging.depth(served), situation)
    return _page(model, stage.catalogue, model.rank(query, shelf), paging, served)


def anonymous(
    live: Follower,
    paging: Paging,
    situation: Situation,
    *,
    like: Sequence[str] = (),
    trending: bool = False,
    reader: str | None = None,
) -> Page:
    """For nobody's history. A `reader` keeps their own caution."""
    stage, served = live.stage, paging.served()
    model, shelf = _trained(live, stage).model, narrowed(stage, situation.limits, reader)
    seeds = tuple(np.unique(stage.catalogue.positions(like)).tolist())
    query = _query(live, stage, None, paging.depth(served), situation)
    place = query.context.get(LOCATION)
    if trending and place and not model.knows_place(place):
        raise InvalidInput(f'location: no place had the id "{place}" at the last training.')
    ranked = model.rank(replace(query, like=seeds, trending=trending), shelf)
    return _page(model, stage.catalogue, ranked, paging, served)


def locate(
    live: Follower, user: str, app: str, order: Order, situation: Situation
) -> tuple[int, dict[str, Any]] | None:
    """An app's number in a person's whole list, and its item there."""
    stage = live.stage
    model, shelf = _trained(live, stage).model, narrowed(stage, situation.limits, user)
    ranked = model.rank(_query(live, stage, user, len(model.apps), situation), shelf)
    apps = ranked.apps[_in_order(model, shelf, ranked, order)]
    for at in (apps == model.app_index.get(app, -1)).nonzero()[0].tolist():
        paging = Paging(1, at, order=order)
        return at + 1, _page(model, stage.catalogue, ranked, paging, ())["items"][0]
    return None


def similar(
    live: Follower, app: str, paging: Paging, limits: Limits = NO_LIMITS, reader: str | None = None
) -> Page:
    stage = live.stage
    model, shelf = _trained(live, stage).model, narrowed(stage, limits, reader)
    served = paging.served()
    if (at := model.app_index.get(app)) is not None:
        ranked = model.similar(at, paging.depth(served), shelf)
    elif record := stage.catalogue.find(app):  # newer than the model
        query = Query(None, paging.depth(served), NOTHING.apps, category=record["category"])
        ranked = model.rank(query, shelf)
    else:
        raise NotFound("There is no such app.")
    return _page(model, stage.catalogue, ranked, paging, served)


def _trained(live: Follower, stage: Stage) -> Snapshot:
    if stage.snapshot is None:
        raise Unavailable(
            live.snapshot_fault or "Nothing has been learned yet. Import data, then `vouch train`."
        )
    return stage.snapshot


def _query(live: Follower, stage: Stage, user: str | None, n: int, situation: Situation) -> Query:
    assert stage.people and stage.snapshot
    if user is not None and stage.is_erased(user):
        user = None
    context = {as_stored(k).lower(): as_stored(v) for k, v in situation.context.items()}
    local = None
    if situation.time:
        named = None if user is None else stage.snapshot.timezones.get(user)
        zone = ZoneInfo(named) if named else live.site.settings.timezone
        local = local_time(situation.time, zone)
    habit = None
    if user is not None and (local or context):
        habit = habit_at(live, stage, user, local, context)
    context = clock_context(local) | context if local else context
    category = as_stored(situation.category) if situation.category else None
    hidden, recent, dismissed, ignored = (
        _NO_HISTORY if user is None else stage.people.history(user, reachable=live.reachable)
    )
    return Query(
        user,
        n,
        hidden,
        recent,
        category,
        context,
        dismissed,
        ignored,
        diversity=situation.diversity,
        habit=habit,
    )


def _in_order(model: Model, shelf: Shelf, ranked: Ranked, order: Order) -> list[int]:
    """Positions in the ranking. The gate is here, last, whatever made the list."""
    passed: list[int] = shelf.allowed.take(ranked.apps).nonzero()[0].tolist()
    if order == "safest":
        safety = _safety(model, shelf, ranked)
        passed.sort(key=lambda at: (at // SAFEST_AMONG, safety[at]))
    return passed


def _safety(model: Model, shelf: Shelf, ranked: Ranked) -> list[tuple[float, float, int]]:
    columns = (shelf.risk.take(ranked.apps), -model.popularity.take(ranked.apps), ranked.apps)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _page(
    model: Model, catalogue: Catalogue, ranked: Ranked, paging: Paging, served: Sequence[int]
) -> Page:
    apps, scores, shelf = ranked.apps.tolist(), ranked.scores.tolist(), catalogue.shelf
    order = _in_order(model, shelf, ranked, paging.order)
    if seen := set(served):
        order = [at for at in order if cursors.mark(model.apps[apps[at]]) not in seen]
    end = paging.offset + paging.n
    chosen = order[paging.offset : end]
    if paging.order == "safest":
        chosen.sort(key=_safety(model, shelf, ranked).__getitem__)
    items = [
        {
            **catalogue.card(apps[at]),
            "score": scores[at],
            "reasons": why.reasons,
            "contributions": why.contributions,
        }
        for at, why in zip(chosen, model.explain(ranked, chosen, shelf), strict=True)
    ]
    cursor = None
    if len(order) > end and len(served) + end < cursors.MAX_DEPTH:
        cursor = cursors.encode(
            [*served, *[cursors.mark(model.apps[apps[at]]) for at in order[:end]]]
        )
    return {"items": items, "source": ranked.source, "next": cursor}
