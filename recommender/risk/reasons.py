"""A sentence on an app's riskiest access, for the person holding the phone."""

import polars as pl

NO_DATA = "No permission data was supplied"
NO_PERMISSIONS = "Asks for no permissions"

# Among fewer apps than this, a percentage would suggest more evidence than there is.
_PERCENT_FROM = 20


def reason() -> pl.Expr:
    """The sentence for a row of `compare_with_peers`. It quotes counts, never shrunk shares."""
    category = pl.col("category")
    among_peers = _who_else(pl.col("peers_asking"), pl.col("peers"), pl.format("{} app", category))
    among_all = _who_else(pl.col("others_asking"), pl.col("others"), pl.lit("app"))
    comparison = (
        pl.when("needs")
        .then(pl.format(", which fits the purpose of {} apps", category))
        .when(pl.col("peers") > 0)
        .then(among_peers)
        .when(pl.col("others") > 0)
        .then(among_all)
        .otherwise(pl.lit(""))
    )
    return pl.format("Can {}{}", "can", comparison)


def _who_else(asking: pl.Expr, others: pl.Expr, noun: pl.Expr) -> pl.Expr:
    # "2% of Puzzle apps" speaks of them all, so the app itself counts here.
    percent = 100 * (asking + 1) / (others + 1)
    verb = pl.when(asking == 1).then(pl.lit("asks")).otherwise(pl.lit("ask"))
    return (
        pl.when(asking == 0)
        .then(pl.format(", which no other {} here asks for", noun))
        .when(asking == others)
        .then(pl.format(", which every other {} here asks for too", noun))
        .when(others < _PERCENT_FROM)
        .then(pl.format(", which {} of the {} other {}s {} for", asking, others, noun, verb))
        .when(percent < 1)
        .then(pl.format(", which under 1% of {}s ask for", noun))
        .otherwise(
            pl.format(", which {}% of {}s ask for", percent.round().clip(1, 99).cast(pl.Int8), noun)
        )
    )
