"""Store what the operator's search service says of the catalogue's apps."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
import polars as pl

from graph.schema import APP
from graph.stores import Transaction
from graph.stores.base import Row
from workers.evidence import read_apps
from workers.jobs.steps import read_whole
from workers.queue import WARNING, Lease
from workers.searxng import SearchFailed, SearchRefused, query_for, snippets

_KEPT_FOR = timedelta(days=180)
_MAX_FAILURES_IN_A_ROW = 3


def run(lease: Lease) -> str:
    if not (url := lease.site.settings.search_url):
        return "off"
    due = read_whole(lease, _due)
    searched, fault = asyncio.run(_search(lease, url, due))
    if searched:
        lease.write(lambda tx: tx.append("apps"))
    detail = f"{searched:,} apps searched for, {due.height - searched:,} to go"
    return f"{detail}. {WARNING}The search service failed: {fault}." if fault else detail


def _due(tx: Transaction) -> pl.DataFrame:
    """Those never tried come first, and among them the ones that the classifier knows least of."""
    columns = ("name", "description", "listed", "offered", "web_query", "web_searched")
    apps = read_apps(tx, *columns, "web_snippets", predicted=False)
    # The name of an app that was merely seen on a phone says something of its owner.
    apps = apps.filter("listed", pl.col("offered").fill_null(True))
    apps = apps.with_columns(query=query_for(pl.col("name"))).drop_nulls("query")
    same_query = pl.col("query") == pl.col("web_query")
    apps = apps.with_columns(pl.when(same_query).then(pl.col("web_snippets", "web_searched")))
    is_old = pl.col("web_searched") < datetime.now(UTC) - _KEPT_FOR
    return apps.filter(pl.col("web_snippets").is_null() | is_old).sort(
        "web_searched", pl.col("description").is_not_null(), pl.col("categories").list.len(), "id"
    )


async def _search(lease: Lease, url: str, due: pl.DataFrame) -> tuple[int, SearchFailed | None]:
    """How many apps were answered for, and the fault that ended the run, if one did."""
    settings = lease.site.settings
    searched, failures, fault = 0, 0, None
    turn = time.monotonic()
    end = turn + settings.search_seconds
    async with httpx.AsyncClient() as client:
        for app in due.iter_rows(named=True):
            if turn > end or failures == _MAX_FAILURES_IN_A_ROW:
                break
            await asyncio.sleep(turn - time.monotonic())
            turn = time.monotonic() + 60 / settings.search_rate
            try:
                app["web_snippets"] = await snippets(client, url, app["query"])
                searched, failures, fault = searched + 1, 0, None
            except SearchRefused as error:
                return searched, error
            except SearchFailed as error:
                failures, fault = failures + 1, error
            # A failure is dated too, so that a name that always fails goes to the back.
            lease.write(partial(_store, app))
            turn = max(turn, time.monotonic())
    return searched, fault


def _store(app: Row, tx: Transaction) -> None:
    found = {"web_query": app["query"], "web_snippets": app["web_snippets"]}
    tx.put(APP, id=app["id"], web_searched=datetime.now(UTC), **found)
