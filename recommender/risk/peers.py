"""How unusual each kind of access is for an app's purpose."""

import math
import tomllib
from importlib.resources import files

import polars as pl

_PURPOSES = pl.DataFrame(
    tomllib.loads(files(__package__).joinpath("purposes.toml").read_text("utf-8"))["purpose"]
).explode("words")

# Access is wholly expected from the first share upward, and wholly unusual from the second down.
_USUAL, _RARE = 0.5, 0.03
# Imagined apps, nearly all modest, keep a few greedy ones from setting a small catalogue's norm.
_CATALOGUE_PRIOR, _BASE_SHARE = 200, 0.02
# A category whose name gives its purpose away needs many peers to justify anything else.
# Any other has only its apps to speak for it.
_KNOWN_PURPOSE_PRIOR, _UNKNOWN_PURPOSE_PRIOR = 15, 1
# From this severity up, access spends money or takes over accounts, so being common is no excuse.
_GRAVE = 35
# Fewer peers than this could be one developer's clones.
_WITNESSES = 3
# Without a category, nothing shows that a camera or a microphone is beyond an app's purpose.
_WITHOUT_CATEGORY = 0.4


def compare_with_peers(apps: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """`held`, with `unusual` (0 to 1) and the evidence for it.

    The evidence is the `category` that best explains the access, whether its purpose `needs` it,
    and how many other apps there (`peers`, `peers_asking`) and anywhere (`others`,
    `others_asking`) ask for it. Leaving the app itself out is what keeps the score monotone.

    share = (peers_asking + m · catalogue share) / (peers + m)
    unusual = log(usual / share) / log(usual / rare), clipped; 0 if the purpose needs the access

    Grave access is wholly unusual unless the purpose needs it, or the category's name reveals no
    purpose and several peers ask for it too. Other access counts less in an app with no category.
    """
    members = (
        apps.select("app", category="categories")
        .filter(pl.col("category").list.len() > 0)
        .explode("category")
        .unique()
        .with_columns(peers=pl.len().over("category") - 1)
    )
    overall = (pl.col("others_asking") + _CATALOGUE_PRIOR * _BASE_SHARE) / (
        pl.col("others") + _CATALOGUE_PRIOR
    )
    prior = pl.when("known").then(_KNOWN_PURPOSE_PRIOR).otherwise(_UNKNOWN_PURPOSE_PRIOR)
    share = ((pl.col("peers_asking") + prior * overall) / (pl.col("peers") + prior)).fill_null(
        overall
    )
    unusual = ((_USUAL / share).log() / math.log(_USUAL / _RARE)).clip(0, 1)
    vouched_for = ~pl.col("known") & (pl.col("peers_asking") >= _WITNESSES)
    inexcusable = (pl.col("severity") >= _GRAVE) & ~vouched_for
    return (
        held.lazy()
        .with_columns(others=apps.height - 1, others_asking=pl.len().over("access") - 1)
        .join(
            members.join(_purposes(members), on="category", how="left").lazy(), on="app", how="left"
        )
        .with_columns(
            peers_asking=pl.when(pl.col("category").is_not_null())
            .then(pl.len().over("category", "access") - 1)
            .otherwise(0),
            known=pl.col("needs").is_not_null(),
            needs=pl.col("needs").list.contains(pl.col("access")).fill_null(False),
        )
        .with_columns(
            unusual=pl.when("needs")
            .then(0.0)
            .when(inexcusable)
            .then(1.0)
            .when(pl.col("category").is_null())
            .then(_WITHOUT_CATEGORY * unusual)
            .otherwise(unusual)
        )
        .sort("unusual", ~pl.col("needs"), "category")
        .unique(["app", "access"], keep="first")
        .drop("known")
        .collect()
    )


def _purposes(members: pl.DataFrame) -> pl.DataFrame:
    """(category, needs) for the categories whose names reveal a purpose."""
    return (
        members.select(pl.col("category").unique())
        .with_columns(words=pl.col("category").str.to_lowercase().str.extract_all(r"\p{L}+"))
        .explode("words")
        .join(_PURPOSES, on="words")
        .group_by("category")
        .agg(pl.col("needs").explode().drop_nulls())
    )
