"""APKs that could not be analysed are stored under their files' names, until a sound copy comes."""

import polars as pl

from graph.audit import record_all
from graph.records import VERSION
from graph.schema import APP, EDGES, USER
from graph.stores import Transaction


def drop_replaced(tx: Transaction, sound: pl.DataFrame) -> None:
    """`sound` has each app's `id`, `sha256` and `file_names`.

    An entry stays if it has a verdict, is in the catalogue, or is named in somebody's data.
    """
    apps = tx.scan(APP, ("id", "sha256", "fault", "verdict", "listed")).drop_nulls("fault")
    failed = apps.filter(pl.col("verdict").is_null(), pl.col("listed").is_null())
    marks = failed.select(subject="id", mark=pl.concat_list("id", pl.col("sha256").fill_null([])))
    copies = sound.select("id", mark=pl.concat_list("file_names", "sha256"))
    replaced = marks.explode("mark", empty_as_null=False).join(
        copies.explode("mark", empty_as_null=False), on="mark"
    )
    replaced = replaced.filter(~pl.col("subject").is_in(sound["id"].implode()))
    for edge in (edge for edge in EDGES if (edge.source, edge.target) == (USER, APP)):
        if replaced.height:
            held = tx.find(edge, "target", replaced["subject"], ["target"])
            replaced = replaced.join(held, left_on="subject", right_on="target", how="anti")
    entries = replaced.group_by("subject").agg(detail=pl.min("id")).sort("subject")
    tx.remove(VERSION, "app", entries["subject"])
    tx.remove(APP, "id", entries["subject"])
    record_all(tx, "import", "replacement", entries)
