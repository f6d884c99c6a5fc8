"""An app's text without its markup."""

import polars as pl

_MAX_CHARACTERS = 4000  # of each column
_MARKUP = r"</?[a-zA-Z][^<>]*>|&#?\w+;"


def prose(*columns: str) -> pl.Expr:
    """The columns as sentences of one line, which is empty if they are."""
    parts = [
        pl.col(name)
        .cast(pl.String)
        .str.head(_MAX_CHARACTERS)
        .str.replace_all(_MARKUP, " ")
        .str.normalize("NFKC")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
        .replace("", None)
        for name in columns
    ]
    return pl.concat_str(parts, separator=". ", ignore_nulls=True).fill_null("")


def package_words() -> pl.Expr:
    """`org.example.rain_radar` gives "example rain radar". Any other kind of id says nothing."""
    after_domain = pl.col("id").str.extract(r"^[A-Za-z]\w*\.([A-Za-z][\w.]{0,200})$")
    return after_domain.str.replace_all(r"[._\d]+", " ").str.strip_chars().fill_null("")


def has_text() -> pl.Expr:
    return (prose("name", "snippets", "description") != "") | (package_words() != "")
