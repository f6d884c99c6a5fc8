"""Imports whose rows are each valid, but which together would lose data without a word."""

from collections.abc import Sequence

import polars as pl

from graph.activities import ACTIVITIES, Activity
from graph.errors import InvalidInput
from graph.files import Reading
from graph.tables import INSTALLS


def refuse_doubtful(readings: Sequence[Reading], *, replace: bool) -> None:
    inventories = [reading for reading in readings if reading.table is INSTALLS]
    if replace and not inventories:
        raise InvalidInput("Only installs can replace an inventory, and no file holds that table.")
    for reading in inventories:
        if (replace or reading.is_inventory) and reading.problems.height:
            raise InvalidInput(
                f"{reading.describe()[0]} A whole inventory can skip no rows, because their apps "
                "would count as uninstalled. Nothing was imported."
            )
    _refuse_rival_lists([reading for reading in inventories if reading.is_inventory])
    for activity in ACTIVITIES.values():
        files = [reading for reading in readings if reading.table is activity.table]
        if activity.total and len(files) > 1:
            _refuse_rival_totals(activity, files)


def _refuse_rival_lists(lists: Sequence[Reading]) -> None:
    """They may be of two phones, or an old list and a new one."""
    seen: dict[tuple[object, ...], Reading] = {}
    for each in lists:
        for device in each.frame.head(1).select("user", "device").rows():
            first = seen.setdefault(device, each)
            if first is not each and _packages(first) != _packages(each):
                raise InvalidInput(
                    f"{first.name} and {each.name} are different lists for one device. If they "
                    "are of different phones, name each file like user=ann,device=pixel.txt. If "
                    "one is newer, import them one after the other. Nothing was imported."
                )


def _packages(reading: Reading) -> set[tuple[object, ...]]:
    return set(reading.frame.select("app", "version").rows())


def _refuse_rival_totals(activity: Activity, files: Sequence[Reading]) -> None:
    """They may be parts to add up, or an old total and a new one."""
    key = ("user", activity.target, "vouch_expired")
    totals = pl.concat(
        file.frame.filter(pl.col("time").is_null())
        .group_by(key)
        .agg(pl.min("row"), pl.col("count").fill_null(1).sum(), pl.col("^seconds$").sum().round(3))
        .with_columns(file=pl.lit(file.name))
        for file in files
    )
    distinct = totals.unique(pl.exclude("row", "file"), keep="first", maintain_order=True)
    rivals = distinct.filter(pl.len().over(key) > 1).sort(key, maintain_order=True)
    if rivals.height:
        places = (f"{file}, row {row}" for file, row in rivals.head(2).select("file", "row").rows())
        raise InvalidInput(
            f"{' and '.join(places)} give different totals for one user and {activity.target}. "
            "To add them up, join the files or give their rows a time. To have one replace the "
            "other, import them one after the other. Nothing was imported."
        )
