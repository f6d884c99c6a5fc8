"""An app's headline is its name and its first line, where it says what it is."""

import polars as pl

from recommender.classification.tokens import words_of
from recommender.text.prose import prose

_MAX_WORDS = 16
_STEM = 6
_NAME_WEIGHT = 0.5  # a name is often made up
_BRAND_HOLDERS = 5  # a name that more headlines than this have is an ordinary word
_ADD_ON = (
    r"(?i)\b(plug-?ins?|add-?ons?|module|exten(sion|der)"
    r"|(icon|language|theme) ?pack|(theme|skin) for)\b"
)
_FIRST_LINE = pl.coalesce(
    pl.col("snippets").str.extract(r"^\s*(.+)"),
    pl.col("description").str.extract(r"^\s*(.+?)(?:\n|[.!?]\s|$)"),
)


def term_counts(apps: pl.DataFrame) -> pl.DataFrame:
    """(term, holders, among) of apps(id, name, snippets, description)."""
    return _terms(apps).group_by("term").agg(holders=pl.len()).with_columns(among=apps.height)


def agreement(pairs: pl.DataFrame, apps: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """Adds to pairs(app, id) the TF-IDF cosine of their headlines, as `agreement`.

    Left out are pairs with no word in common, those with an add-on, and those in which
    one names the other, as an icon pack names its launcher.
    """
    holders = pl.col("holders").fill_null(1)
    weight = pl.col("weight") * (pl.lit(counts["among"].max() or 1).add(1) / holders).log()
    terms = _terms(apps).join(counts, on="term", how="left")
    brands = terms.filter("named", holders <= _BRAND_HOLDERS)["id"].implode()
    terms = terms.select("id", "term", weight=weight / (weight**2).sum().over("id").sqrt())
    cosines = (
        pairs.join(terms, on="id")
        .join(terms.rename({"id": "app"}), on=("app", "term"), suffix="_own")
        .group_by("app", "id")
        .agg(agreement=(pl.col("weight") * pl.col("weight_own")).sum().round(6))
    )
    lines = (
        apps.select("id", "name", line=_FIRST_LINE)
        .filter(~prose("name", "line").str.contains(_ADD_ON))
        .with_columns(brand=pl.when(pl.col("id").is_in(brands)).then("name"))
    )
    return (
        pairs.join(cosines, on=("app", "id"))
        .join(lines, on="id")
        .join(lines.rename({"id": "app"}), on="app", suffix="_own")
        .filter(~_names("line", "brand_own"), ~_names("line_own", "brand"), ~_are_a_suite())
        .select(*pairs.columns, "agreement")
    )


def _are_a_suite() -> pl.Expr:
    """As "Termux", "Termux:API" and "Termux:Widget" are."""
    one, other = (pl.col(name).str.extract(r"^([^:]+)") for name in ("name", "name_own"))
    return ((one == other) & (pl.col("name") != pl.col("name_own"))).fill_null(False)


def _names(line: str, brand: str) -> pl.Expr:
    """Letter case tells "for Lawnchair" from "a torch", but not at the start of a sentence."""
    return pl.col(line).str.contains(" " + pl.col(brand), literal=True).fill_null(False)


def _terms(apps: pl.DataFrame) -> pl.DataFrame:
    """(id, term, named, weight)."""
    lines = apps.select("id", "name", line=_FIRST_LINE)
    words = pl.concat(
        lines.select("id", term=words_of(prose(part)).list.head(_MAX_WORDS), named=part == "name")
        for part in ("name", "line")
    )
    return (
        words.explode("term", empty_as_null=False)
        .group_by("id", pl.col("term").str.replace(r"^(\w{3,})s$", "$1").str.head(_STEM))
        .agg(pl.any("named"), weight=pl.when(pl.all("named")).then(_NAME_WEIGHT).otherwise(1.0))
    )
