"""The graph as the tables that an import reads. What the jobs have learned is left out."""

import tempfile
from pathlib import Path

import polars as pl

from graph import schema, tables
from graph.activities import ACTIVITIES, CONTEXT, INSTALLS, Activity, own_id
from graph.clock import wall_clock
from graph.contacts import HASHED
from graph.errors import InvalidInput
from graph.files import write_table
from graph.installation import Installation
from graph.records import BLOCK, INVENTORY, VERSION
from graph.versions import with_requests
from graph.whole import Tables, read_whole
from graph.writes import rule_rows
from graph.writes.blocks import digests_of
from graph.writes.inventory_rows import as_table
from graph.writes.totals import PAIR, has_expired_part, undated_rows

_CLOCK = "%Y-%m-%dT%H:%M:%S%.f"


def export(site: Installation, folder: Path, suffix: str = "csv") -> dict[str, int]:
    """Returns each file's number of rows. The folder gets all of them or none."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} is not an empty folder. Name a new one.")
    graph = read_whole(site)
    apps = _apps(graph)
    barred = (pl.col("verdict") == "malicious") | pl.col("vouch_fault").is_not_null()
    users = graph[schema.USER].with_columns(phone=HASHED + pl.col("phone"), rule_out="ruled_out")
    files = {
        "apps": (tables.APPS, apps.filter("listed")),
        # A file of nothing but such apps is not taken for a catalogue.
        "apps-blocklist": (tables.APPS, apps.filter(barred, listed=False)),
        "versions": (tables.VERSIONS, graph[VERSION]),
        "blocklist": (tables.BLOCKLIST, _blocklist(graph)),
        "inventories": (tables.INVENTORIES, _inventories(graph)),
        "users": (tables.USERS, users),
        "rules": (tables.RULES, rule_rows.as_table(graph[schema.RULE], _handles(graph))),
        "locations": (tables.LOCATIONS, graph[schema.LOCATION]),
        **{name: (each.table, _activity(each, graph)) for name, each in ACTIVITIES.items()},
    }
    files = {f"{name}.{suffix}": file for name, file in files.items() if file[1].height}
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
        for name, (table, rows) in files.items():
            write_table(_in_columns(table, rows), Path(draft, name))
        for name in files:
            Path(draft, name).rename(folder / name)
    return {name: rows.height for name, (_, rows) in files.items()}


def _apps(graph: Tables) -> pl.DataFrame:
    given = graph[schema.IN_CATEGORY].filter(predicted=False).sort("position")
    apps = graph[schema.APP].with_columns(pl.col("listed").fill_null(False))
    lists = given.group_by(id="source").agg(category="target")
    apps = apps.join(lists, on="id", how="left", maintain_order="left")
    return with_requests(apps, graph[schema.REQUESTS]).rename({"fault": "vouch_fault"})


def _blocklist(graph: Tables) -> pl.DataFrame:
    blocked = graph[schema.APP].filter(verdict="malicious").select(app="id")
    others = digests_of(graph[schema.APP], graph[VERSION]).join(blocked, on="app", how="anti")
    cleared = others.group_by("id").agg(vouch_cleared=pl.col("app").unique().sort())
    blocks = graph[BLOCK].join(cleared, on="id", how="left", maintain_order="left")
    return blocks.with_columns(
        pl.when(kind=kind).then("id").alias(kind) for kind in ("sha256", "signer")
    )


def _inventories(graph: Tables) -> pl.DataFrame:
    return as_table(graph[INVENTORY]).with_columns(pl.col("time").dt.to_string(f"{_CLOCK}Z"))


def _activity(activity: Activity, graph: Tables) -> pl.DataFrame:
    """Its events, and rows for whatever else the relationships hold."""
    events = graph[activity.event]
    if activity.total:
        rest = undated_rows(activity, graph[activity.total])
    elif activity is CONTEXT:
        rest = events.clear()
    elif activity is INSTALLS:
        rest = _unexplained(graph[schema.INSTALLED], events)
    else:
        rest = _unexplained(_reactions(graph), events)
    rows = pl.concat([events, rest], how="diagonal").sort(*PAIR, "time", maintain_order=True)
    target = pl.col("target")
    if activity.event.target is schema.CONTACT:
        handles = _handles(graph)
        target = target.replace_strict(handles, default=HASHED + target, return_dtype=pl.String)
    return rows.with_columns(
        target.alias(activity.target), own_id(), user="source", time=_iso_time()
    )


def _handles(graph: Tables) -> dict[str, str]:
    """Another installation hashes with another key, so a user is named where they were."""
    return dict(graph[schema.USER].unique("handle", keep="first").select("handle", "id").rows())


def _reactions(graph: Tables) -> pl.DataFrame:
    # Use whose time has expired cannot show that it came after a removal.
    used = graph[schema.USED].filter(has_expired_part()).select(*PAIR, "last")
    removals = graph[schema.UNINSTALLED].join(used, on=PAIR, how="left", maintain_order="left")
    removals = removals.filter(pl.col("last").is_null() | (pl.col("last") <= pl.col("time")))
    kinds = (
        removals.drop("last").with_columns(type=pl.lit("uninstall")),
        graph[schema.DISMISSED].with_columns(type=pl.lit("dismiss")),
    )
    return pl.concat(kinds, how="diagonal")


def _unexplained(states: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    states = states.with_columns(pl.col("device").replace("", None))
    same = [name for name in (*PAIR, "time", "device", "type", "version") if name in states.columns]
    return states.join(events, on=same, how="anti", nulls_equal=True, maintain_order="left")


def _iso_time() -> pl.Expr:
    minutes = pl.col("utc_offset").abs()
    offset = pl.format(
        "{}{}:{}",
        pl.when(pl.col("utc_offset") < 0).then(pl.lit("-")).otherwise(pl.lit("+")),
        *(part.cast(pl.String).str.zfill(2) for part in (minutes // 60, minutes % 60)),
    )
    local = wall_clock().dt.to_string(_CLOCK) + offset
    return pl.coalesce(local, pl.col("time").dt.to_string(f"{_CLOCK}Z"))


def _in_columns(table: tables.Table, rows: pl.DataFrame) -> pl.DataFrame:
    """The table's own columns, then one for each key among the extra values."""
    extra = "context" if table.name in ACTIVITIES else "attributes"
    if extra not in rows:
        rows = rows.with_columns(pl.lit(None, pl.List(pl.String)).alias(extra))
    pairs = rows.select(extra).with_row_index().explode(extra, empty_as_null=False).drop_nulls()
    pairs = pairs.select("index", pl.col(extra).str.splitn("=", 2).struct.unnest())
    blank = pl.Series(dtype=pl.String).extend_constant(None, rows.height)
    columns = [
        blank.clone().scatter(part["index"], part["field_1"]).alias(f"{extra}.{key}")
        for (key,), part in sorted(pairs.partition_by("field_0", as_dict=True).items())
    ]
    names = [column.name for column in table.columns]
    return rows.select(*(n if n in rows.columns else blank.alias(n) for n in names), *columns)
