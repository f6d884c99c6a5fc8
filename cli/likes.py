"""Apps like one, as a table."""

import polars as pl

from cli.output import say
from graph.errors import NotFound
from graph.installation import Installation
from server.lists import Paging, similar
from server.live.follower import Follower
from server.reports.safer import safer_than

_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("app", "name", "category"), pl.String()),
        "score": pl.Float64(),
        "risk": pl.String(),
        "risk_score": pl.Float64(),
        "reason": pl.String(),
        "reasons": pl.List(pl.String),
    }
)


def likes(site: Installation, id: str, n: int, *, safer: bool) -> pl.DataFrame:
    live = Follower(site)
    live.load()
    if live.stage.catalogue.find(id) is None:
        raise NotFound(f'There is no app "{id}".')
    items = safer_than(live, id, n) if safer else similar(live, id, Paging(n))["items"]
    if safer and not items:
        say("No app of the same purpose is known to be clearly safer.")
    rows = [
        (
            *(item["app"], item["name"], item["category"]),
            round(item["similarity" if safer else "score"], 6),
            *(item["risk"]["level"], item["risk"]["score"], item["reasons"][0], item["reasons"]),
        )
        for item in items
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row")
