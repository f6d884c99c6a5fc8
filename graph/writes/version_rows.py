"""Preparing what rows say about versions, where one file has several of an app."""

import polars as pl

from graph.tables import VERSIONS

_SUPERSEDED = (pl.col("version_code") < pl.col("version_code").max().over("id")).fill_null(False)


def superseded(apps: pl.DataFrame) -> pl.DataFrame:
    """As `versions`, the rows of `apps` whose app has a newer version in the same file."""
    rows = apps.filter(_SUPERSEDED).with_columns(app="id", turn=pl.lit(None, pl.Int64))
    return rows.select(*(column.name for column in VERSIONS.columns), "row", "extra")


def newest(apps: pl.DataFrame) -> pl.DataFrame:
    """A superseded row only fills blanks that are not about a version, and may still block."""
    if not apps.select(_SUPERSEDED.any()).item():
        return apps
    old, own = pl.col("superseded"), [c.name for c in VERSIONS.columns if c.name in apps]
    others = pl.col("name", "category", "description", "snippets", "popularity", "icon", "url")
    return (
        apps.with_columns(superseded=_SUPERSEDED)
        .with_columns(
            pl.when(~old).then(pl.col(own)),
            pl.when(~old | (others.filter(~old).count().over("id") == 0)).then(others),
            pl.when(~old | (pl.col("verdict") == "malicious")).then("verdict"),
        )
        .drop("superseded")
    )


def normalised(rows: pl.DataFrame) -> pl.DataFrame:
    """Digests in one order, and a ceiling only on a permission that is asked for."""
    rows = rows.with_columns(pl.col("signer", "sha256").list.unique().list.sort())
    if not rows["max_sdk"].count():
        return rows
    kept = [
        [pair for pair in pairs if pair.rpartition("=")[0] in names] if names and pairs else None
        for names, pairs in rows.select("permissions", "max_sdk").rows()
    ]
    return rows.with_columns(pl.Series("max_sdk", kept, pl.List(pl.String)))
