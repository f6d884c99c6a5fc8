"""An app's headline is its name and its first line, where it says what it is."""

import polars as pl

from recommender.classification.tokens import words_of
from recommender.text.prose import prose

_MAX_WORDS = 16
_STEM = 6
_NAME_WEIGHT = 0.5  # a name is often made up
_BRAND_HOLDERS = 5  # a name that more headlines than this have is an ordinary word
_ADD_ON = r"(?i)\b(plug-?ins?|add-?ons?|extension|icon ?pack|unlocker|donation)\b"
_FIRST_LINE = pl.coalesce(
    pl.col("snippets").str.extract(r"^\s*(.+)"),
    pl.col("description").str.extract(r"^\s*(.+?)(?:\n|[.!?]\s|$)"),
)


def term_counts(apps: pl.DataFrame) -> pl.DataFrame:
    """(term, holders, among) of apps(id, name, snippets, description)."""
    return _terms(apps).group_by("term").agg(holders=pl.len()).with_columns(among=apps.height)


def agreement(pairs: pl.DataFrame, apps: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """Adds to pairs(app, id) the TF-IDF cosine of their headlines, as `agreement`.

    Left out are pairs with no word in common, those whose second is an add-on, and those in which
    one names the other, as an icon pack names its launcher.
    """
    holders = pl.col("holders").fill_null(1)
    weight = pl.col("weight") * (pl.lit(counts["among"].max() or 1).add(1) / holders).log()
    terms = (
        _terms(apps)
        .join(counts, on="term", how="left")
        .select(
            *("id", "term", "named"),
            weight=weight / (weight**2).sum().over("id").sqrt(),
            brand=pl.col("named") & (holders <= _BRAND_HOLDERS),
            name_terms=pl.col("named").sum().over("id"),
        )
    )
    add_ons = apps.with_columns(line=_FIRST_LINE).filter(
        prose("name", "line").str.contains(_ADD_ON)
    )
    shared = (
        pairs.select("app", "id")
        .join(add_ons, on="id", how="anti")
        .join(terms, on="id")
        .join(terms.rename({"id": "app"}), on=("app", "term"), suffix="_own")
        .group_by("app", "id")
        .agg(
            agreement=(pl.col("weight") * pl.col("weight_own")).sum().round(6),
            names=_is_named("") != _is_named("_own"),
        )
    )
    return pairs.join(shared.filter(~pl.col("names")).drop("names"), on=("app", "id"))


def _is_named(side: str) -> pl.Expr:
    """Whether the shared terms hold the whole of that side's name, and it is no ordinary word."""
    is_whole = pl.col(f"named{side}").sum() == pl.first(f"name_terms{side}")
    return is_whole & pl.col(f"brand{side}").any()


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
