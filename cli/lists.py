"""The lists that the server would give, as one table."""

from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import polars as pl
import webencodings

from cli.output import say
from graph.errors import InvalidInput, NotFound, OptionNeeded
from graph.files import read
from graph.installation import Installation
from graph.schema import USER
from server.limits import app_ids
from server.lists import Page, Paging, Situation, anonymous, recommend, similar
from server.live.follower import Follower
from server.reports.safer import safer_than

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
    live = _loaded(site)
    if users:
        known = set(site.store.read(lambda tx: tx.find(USER, "id", users, ["id"]))["id"])
        for user in (user for user in users if user not in known):
            say(f'There is no user "{user}", so their list is of popular apps.')
    frames = [_COLUMNS.to_frame()]
    for some in batched(users or site.store.scan(USER, ["id"])["id"].sort(), 1000, strict=False):
        live.catch_up()
        frames.append(_table((user, recommend(live, user, paging, situation)) for user in some))
    return _checked(pl.concat(frames), situation)


def anonymous_list(
    site: Installation, paging: Paging, situation: Situation, like: Sequence[str] | None
) -> pl.DataFrame:
    """What goes with the apps in `like`; with None, what is trending."""
    live = _loaded(site)
    seeds = app_ids(live.stage, like or ())
    page = anonymous(live, paging, situation, like=seeds, trending=like is None)
    for id in (id for id in seeds if not live.stage.catalogue.find(id)):
        say(f'There is no app "{id}", so it was passed over.')
    if like is None and page["source"] != "trending":
        say("Nothing is trending here, so these are popular. A trend takes three people in a week.")
    return _checked(_table([(None, page)]), situation)


def likes(site: Installation, id: str, n: int, *, safer: bool) -> pl.DataFrame:
    live = _loaded(site, warn=False)
    if live.stage.catalogue.find(id) is None:
        raise NotFound(f'There is no app "{id}".')
    if safer:
        items = [item | {"score": item["similarity"]} for item in safer_than(live, id, n)]
        if not items:
            say("No app of the same purpose is known to be clearly safer.")
    else:
        items = similar(live, id, Paging(n))["items"]
    return _table([(None, {"items": items, "source": None})]).drop("user", "source")


def ids_in(file: Path) -> list[str]:
    """One to a line in a .txt file; otherwise the `id` column of a table of apps."""
    advice = "Give a table with that column, or a .txt file in UTF-8 with an id on each line."
    plain = "Give a .txt file in UTF-8 with an id on each line."
    try:
        if file.suffix.lower() == ".txt":
            text: str = webencodings.decode(file.read_bytes(), "utf-8", "strict")[0]
            return text.splitlines()
        (reading,) = read([file], "apps")
    except UnicodeError:
        raise InvalidInput(f"{file.name} is not in UTF-8. Save it so.") from None
    except OptionNeeded as error:  # these commands have none of a reader's options
        remedy = advice if error.options == ("map",) else plain
        raise InvalidInput(f"{error.cause} {remedy}") from None
    for line in reading.describe():
        raise InvalidInput(line)
    return reading.frame["id"].to_list()


def _loaded(site: Installation, *, warn: bool = True) -> Follower:
    live = Follower(site)
    live.load()
    if warn and live.snapshot_fault and live.stage.snapshot:
        say(f"{live.snapshot_fault} These lists come from the one before. Run `vouch train`.")
    return live


def _table(pages: Iterable[tuple[str | None, Page]]) -> pl.DataFrame:
    rows = [
        (
            *(user, item["app"], item["name"], item["category"], item["score"]),
            *(item["risk"]["level"], item["risk"]["score"]),
            *(item["reasons"][0], "\0".join(item["reasons"]), page["source"]),
        )
        for user, page in pages
        for item in page["items"]
    ]
    frame = pl.DataFrame(rows, {**_COLUMNS, "reasons": pl.String}, orient="row")
    return frame.with_columns(pl.col("reasons").str.split("\0"), pl.col("score").round(6))


def _checked(rows: pl.DataFrame, situation: Situation) -> pl.DataFrame:
    if situation.category and rows.is_empty():
        say(f'No app of the category "{situation.category}" can be offered. See `vouch classify`.')
    return rows
