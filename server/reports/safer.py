"""Apps of the same purpose whose risk is clearly lower. None is better than a far-fetched one."""

from functools import lru_cache
from typing import Any

import polars as pl

from graph.errors import NotFound, Unavailable
from graph.schema import APP, IN_CATEGORY
from graph.stores.base import Row, Store
from recommender.ranking.model import Model
from recommender.risk.catalogue import ACCESS, MODERATE
from recommender.risk.levels import UNKNOWN_RISK
from recommender.text.headlines import agreement, term_counts
from server.limits import NO_LIMITS, narrowed
from server.live.catalogue import card
from server.live.follower import Follower

MARGIN = 10  # points of score
LEAST_SIMILARITY = 0.25
LEAST_WITHOUT_CATEGORY = 0.35
_TOLD = 3
_WEIGHTY = MODERATE / 2
_SAMPLE = 3000  # apps whose headlines tell which words are common
_TEXT = ("id", "name", "snippets", "description")
_PAIRS = pl.Schema({"app": pl.String(), "id": pl.String(), "cosine": pl.Float64()})


def safer_than(live: Follower, id: str, n: int, reader: str | None = None) -> list[dict[str, Any]]:
    """The most alike first. A `reader` keeps their own caution."""
    own = live.stage.catalogue.apps.filter(id=id).with_columns(app="id")
    if own.is_empty():
        raise NotFound("There is no such app.")
    if live.stage.snapshot is None:  # an empty answer would say that there is none
        raise Unavailable(
            live.snapshot_fault or "Descriptions have not been compared yet. Run `vouch train`."
        )
    found, index = alternatives(live, own), live.stage.snapshot.model.app_index
    allowed = narrowed(live.stage, NO_LIMITS, reader).allowed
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
    offered = stage.catalogue.apps.filter(pl.col("withheld").is_null()).drop_nulls("score")
    model = stage.snapshot.model if stage.snapshot else None
    # With the same access, a lower score only says that another category explains it better.
    can_less = pl.col("own_access").list.set_difference("access").list.len() > 0
    return (
        own.join(_same_purpose(live.site.store, model, own["app"].unique()), on="app")
        .join(offered, on="id")
        .filter(
            pl.col("score") <= pl.col("own_score").fill_null(UNKNOWN_RISK) - MARGIN,
            can_less.fill_null(True) | pl.col("own_level").is_in(("malicious", "unknown")),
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


def _same_purpose(store: Store, model: Model | None, apps: pl.Series) -> pl.DataFrame:
    """(app, id, similarity): the geometric mean of the cosines of their texts and headlines.

    Whole texts alone would join an app to its plugins, and to its author's other apps.
    """
    pairs = pl.DataFrame(_described_alike(model, apps) if model else [], _PAIRS, orient="row")
    ids = pl.concat([pairs["app"], pairs["id"]])
    texts, labels = store.read(
        lambda tx: (tx.find(APP, "id", ids, _TEXT), tx.neighbours(IN_CATEGORY, ids))
    )
    sample = tuple(model.apps[:: 1 + len(model.apps) // _SAMPLE]) if model else ()
    lists = labels.group_by(id="source").agg(theirs="target")
    shared = pl.col("own").list.set_intersection("theirs").list.len()
    least = pl.when(shared > 0).then(LEAST_SIMILARITY)
    return (
        agreement(pairs, texts, _term_counts(store, sample))
        .with_columns(similarity=(pl.col("cosine") * pl.col("agreement")).sqrt().round(4))
        .join(lists, on="id", how="left")
        .join(lists.select(app="id", own="theirs"), on="app", how="left")
        .filter(pl.col("similarity") >= least.when(shared.is_null()).then(LEAST_WITHOUT_CATEGORY))
        .select("app", "id", "similarity")
    )


def _described_alike(model: Model, apps: pl.Series) -> list[tuple[str, str, float]]:
    return [
        (app, model.apps[other], cosine)
        for app in apps
        if (at := model.app_index.get(app)) is not None
        for other, cosine in zip(*(each.tolist() for each in model.alike(at)), strict=True)
    ]


@lru_cache(maxsize=1)
def _term_counts(store: Store, sample: tuple[str, ...]) -> pl.DataFrame:
    return term_counts(store.read(lambda tx: tx.find(APP, "id", sample, _TEXT)))
