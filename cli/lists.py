"""The lists that the server would give, as one table."""

from collections.abc import Sequence
from itertools import batched

import polars as pl

from cli.output import say
from graph.installation import Installation
from graph.schema import USER
from server.lists import Paging, Situation, recommend
from server.live.follower import Follower

_COLUMNS = pl.Schema(
    {
        "user": pl.String(),
        "app": pl.String(),
        "name": pl.String(),
        "category": pl.String(),
        "score": pl.Float64(),
        "risk": pl.String(),
        "risk_score": pl.Float64(),
        "reason": pl.String(),
        "reasons": pl.List(pl.String),
        "source": pl.String(),
    }
)


def recommendations(
    site: Installation, users: Sequence[str] | None, paging: Paging, situation: Situation
) -> pl.DataFrame:
    live = Follower(site)
    live.load()
    if live.snapshot_fault and live.stage.snapshot:
        say(f"{live.snapshot_fault} These lists come from the one before. Run `vouch train`.")
    if users:
        known = set(site.store.read(lambda tx: tx.find(USER, "id", users, ["id"]))["id"])
        for user in (user for user in users if user not in known):
            say(f'There is no user "{user}", so their list is of popular apps.')
    frames = [_COLUMNS.to_frame()]
    for some in batched(users or site.store.scan(USER, ["id"])["id"].sort(), 1000, strict=False):
        live.catch_up()
        rows = [
            (
                *(user, item["app"], item["name"], item["category"], item["score"]),
                *(item["risk"]["level"], item["risk"]["score"]),
                *(item["reasons"][0], "\0".join(item["reasons"]), page["source"]),
            )
            for user in some
            for page in [recommend(live, user, paging, situation)]
            for item in page["items"]
        ]
        frame = pl.DataFrame(rows, {**_COLUMNS, "reasons": pl.String}, orient="row")
        frames.append(
            frame.with_columns(pl.col("reasons").str.split("\0"), pl.col("score").round(6))
        )
    if situation.category and not any(frame.height for frame in frames):
        say(f'No app of the category "{situation.category}" can be offered. See `vouch classify`.')
    return pl.concat(frames)
