"""The review queues: what waits for an administrator's word, the most pressing first."""

from functools import lru_cache

import polars as pl

from graph.records import AUDIT
from graph.stores import Store
from server.live.follower import Follower
from server.reports.search import containing
from server.reports.versions import histories

CERTAIN = 0.8  # a predicted category with less confidence waits for review
_LAPSE = "none: "  # how an import's entry in the audit trail starts when it ends a verdict
_STEPS = 3
_PRESSING = [-pl.col(name).fill_null(0) for name in ("suspicion", "popularity", "score")]


def selection(live: Follower, only: str | None, search: str = "") -> pl.DataFrame:
    """The apps of one level or review queue, or else all by id."""
    apps = containing(live.stage.catalogue.apps, ("id", "name", "category"), search)
    if only == "withheld":
        return apps.filter(withheld="high_risk").sort(*_PRESSING, "id")
    if only == "lapsed":
        ids = list(lapsed_apps(live.site.store))
        return apps.filter(pl.col("id").is_in(ids), pl.col("verdict").is_null()).sort(
            *_PRESSING, "id"
        )
    if only == "uncertain":
        return apps.filter("predicted", pl.col("confidence") < CERTAIN).sort("confidence", "id")
    if only == "judged":
        return apps.drop_nulls("verdict")
    return apps.filter(level=only) if only else apps


def recent_updates(store: Store, ids: list[str]) -> dict[str, str]:
    """What each app's last few updates changed: a verdict may have lapsed before the latest."""
    told = {}
    for id, releases in store.read(lambda tx: histories(tx, ids)).items():
        current = next(at for at, each in enumerate(releases) if each["current"])
        if steps := [each["update"] for each in releases[current:] if each["update"]]:
            told[id] = ". ".join(steps[:_STEPS])
    return told


def lapsed_apps(store: Store) -> frozenset[str]:
    """Those that lost a benign verdict to an update, and have not been judged since."""
    return _lapsed(store, store.read(lambda tx: (tx.count(AUDIT), tx.head()["sealed"])))


@lru_cache(maxsize=1)
def _lapsed(store: Store, version: tuple[int, str]) -> frozenset[str]:
    entries = store.scan(AUDIT, ("id", "action", "subject", "detail")).filter(action="verdict")
    last = entries.sort("id").unique("subject", keep="last")
    return frozenset(last.filter(pl.col("detail").str.starts_with(_LAPSE))["subject"])
