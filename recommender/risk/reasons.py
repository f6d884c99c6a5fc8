"""A sentence on each of an app's kinds of access, for the person holding the phone."""

import polars as pl

from recommender.risk.peers import USUAL

NO_DATA = "No permission data was supplied"
NO_PERMISSIONS = "Asks for no permissions"

# Among fewer apps than this, a percentage would suggest more evidence than there is.
_PERCENT_FROM = 20
# How far an app's description must raise `unusual` to be the evidence that is quoted.
_NOTABLE = 0.25


def reason() -> pl.Expr:
    """The sentence for a row that has been compared. It quotes counts, never shrunk shares."""
    category = pl.col("category").str.split(">").list.last().str.strip_chars()
    peers, asking = pl.col("peers"), pl.col("peers_asking")
    crowded = pl.col("unusual") > 0
    comparison = (
        pl.when(pl.col("described") - pl.col("unusual") > _NOTABLE)
        .then(_who_else("alike", pl.format("“{}” app", "word")))
        .when("needs")
        .then(pl.format(", which fits the purpose of {} apps", category))
        .when(peers > 0, crowded, asking > USUAL * peers)
        .then(pl.format(", which many {} apps ask for, but not for a known purpose", category))
        .when(peers > 0)
        .then(_who_else("peers", pl.format("{} app", category)))
        .when(pl.col("others") > 0)
        .then(_who_else("others", pl.lit("app")))
        .otherwise(pl.lit(""))
    )
    proviso = (
        pl.when(pl.col("reach") < 1)
        .then(pl.lit(" on old phones"))
        .when("reserved")
        .then(pl.lit(" if given system rights"))
        .when("inherited")
        .then(pl.lit(" (it is built for an old Android)"))
        .otherwise(pl.lit(""))
    )
    return pl.format("Can {}{}{}", "can", proviso, comparison)


def _who_else(group: str, noun: pl.Expr) -> pl.Expr:
    asking, others = pl.col(f"{group}_asking"), pl.col(group)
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
