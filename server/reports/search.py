"""What every search box does."""

import polars as pl


def containing(rows: pl.DataFrame, columns: tuple[str, ...], search: str) -> pl.DataFrame:
    """The rows that have the text in one of these columns, in any letter case."""
    if not search:
        return rows
    text = pl.concat_str(columns, separator="\n", ignore_nulls=True).str.to_lowercase()
    return rows.filter(text.str.contains(search.lower(), literal=True))
