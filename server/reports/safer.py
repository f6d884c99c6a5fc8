"""Apps of the same purpose whose risk is clearly lower. None is better than a far-fetched one."""

from typing import Any

import polars as pl

from graph.errors import NotFound, Unavailable
from graph.stores.base import Row
from recommender.risk.catalogue import ACCESS, GRAVE, MODERATE
from recommender.risk.levels import UNKNOWN_RISK
from server.limits import NO_LIMITS, narrowed
from server.live.catalogue import Catalogue, card
from server.live.follower import Follower
from workers.snapshots import Snapshot

MARGIN = 10  # points of score
_GRAVE = [id for id, kind in ACCESS.items() if kind.severity >= GRAVE]
_TOLD = 3
_WEIGHTY = MODERATE / 2
_PAIRS = pl.Schema({"app": pl.String(), "id": pl.String(), "similarity": pl.Float64()})


def safer_than(live: Follower, id: str, n: int, reader: str | None = None) -> list[dict[str, Any]]:
    """The most alike first. A `reader` keeps their own caution."""
    stage = live.stage
    own = _standings(stage.catalogue, pl.Series([id])).with_columns(app="id")
    if own.is_empty():
        raise NotFound("There is no such app.")
    # An empty answer would say that there is none.
    if stage.snapshot is None or stage.snapshot.purposes is None:
        raise Unavailable(
            live.snapshot_fault or "Descriptions have not been compared yet. Run `vouch train`."
        )
    found, index = alternatives(live, own), stage.snapshot.model.app_index
    allowed = narrowed(stage, NO_LIMITS, reader).allowed
    found = found.filter(allowed[[index[other] for other in found["id"]]])
    return [
        card(row) | {"similarity": row["similarity"], "reasons": _reasons(row)}
        for row in found.head(n).iter_rows(named=True)
    ]


def alternatives(live: Follower, versions: pl.DataFrame) -> pl.DataFrame:
    """For (app, version, level, score, access), the standings of safer apps, the most alike first.

    Each row has the `app` and the `installed` version that it would replace.
    """
    stage = live.stage
    own = versions.select(
        "app", installed="version", own_level="level", own_score="score", own_access="access"
    )
    pairs = _same_purpose(stage.snapshot, own["app"].unique())
    others = _standings(stage.catalogue, pairs["id"])
    offered = others.filter(pl.col("withheld").is_null()).drop_nulls("score")
    # With the same access, a lower score only says that another category explains it better.
    can_less = pl.col("own_access").list.set_difference("access").list.len() > 0
    added = pl.col("access").list.set_difference("own_access")
    return (
        own.join(pairs, on="app")
        .join(offered, on="id")
        .filter(
            pl.col("score") <= pl.col("own_score").fill_null(UNKNOWN_RISK) - MARGIN,
            can_less.fill_null(True) | pl.col("own_level").is_in(("malicious", "unknown")),
            ~added.list.eval(pl.element().is_in(_GRAVE)).list.any().fill_null(False),
        )
        .sort(-pl.col("similarity"), "score", "id")
    )


def _reasons(row: Row) -> list[str]:
    """What it cannot do that the other app can, and any access of weight that it adds."""
    own, theirs = (
        {ACCESS[id] for id in row[name] or () if id in ACCESS} for name in ("own_access", "access")
    )
    spared, added = (
        sorted(kinds, key=lambda kind: (-kind.severity, kind.id))
        for kinds in (own - theirs, theirs - own)
    )
    if row["own_access"] is None or not spared:
        return [row["reason"]]
    told = [kind.can for kind in spared[:_TOLD] if kind is spared[0] or kind.severity >= _WEIGHTY]
    costs = [f"But can {kind.can}" for kind in added[:_TOLD] if kind.severity >= _WEIGHTY]
    return [f"Cannot {', or '.join(told)}", *costs]


def _same_purpose(snapshot: Snapshot | None, apps: pl.Series) -> pl.DataFrame:
    pairs = []
    if snapshot and (lists := snapshot.purposes) is not None:
        model = snapshot.model
        pairs = [
            (app, model.apps[other], round(weight, 4))
            for app in apps
            if (at := model.app_index.get(app)) is not None
            for other, weight in zip(lists[at], lists.weights[lists.span(at)].tolist(), strict=True)
        ]
    return pl.DataFrame(pairs, _PAIRS, orient="row")


def _standings(catalogue: Catalogue, ids: pl.Series) -> pl.DataFrame:
    """Looked up by bisection, so that a request does not grow with the catalogue."""
    apps = catalogue.apps
    at = apps["id"].search_sorted(ids).unique()
    return apps[at.filter(at < apps.height)].filter(pl.col("id").is_in(ids.implode()))
