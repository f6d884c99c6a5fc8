"""How unusual each kind of access is in an app's category."""

import math

import polars as pl

from recommender.risk.catalogue import GRAVE, SERIOUS

# Access is wholly expected from the first share upward, and wholly unusual from the second down.
USUAL, _RARE = 0.5, 0.03
# Imagined apps, nearly all modest, keep a few greedy ones from setting a small catalogue's norm.
_CATALOGUE_PRIOR, _BASE_SHARE = 200, 0.02
# A category whose name gives its purpose away needs many peers to justify anything else.
# Any other has only its apps to speak for it.
_KNOWN_PURPOSE_PRIOR, _UNKNOWN_PURPOSE_PRIOR = 15, 1
# Fewer apps than this could be one developer's clones.
_WITNESSES = 3
# However common serious access is, this much of it stays unusual unless the purpose needs it.
_SERIOUS_FLOOR = 0.5
# Without a category, nothing shows that a camera or a microphone is beyond an app's purpose.
WITHOUT_CATEGORY = 0.4


def rarity(share: pl.Expr) -> pl.Expr:
    """From 0 to 1, by the share of peers that ask. No crowd makes grave access usual."""
    unusual = ((USUAL / share).log() / math.log(USUAL / _RARE)).clip(0, 1)
    severity = pl.col("severity")
    floor = pl.when(severity >= GRAVE).then(1.0).when(severity >= SERIOUS).then(_SERIOUS_FLOOR)
    return pl.max_horizontal(unusual, floor)


def compare_with_category(
    voters: pl.DataFrame, members: pl.DataFrame, held: pl.DataFrame
) -> pl.DataFrame:
    """`held`, with `unusual` (0 to 1) and the evidence for it.

    `voters` is every (app, counted, own, vote): whether it is a peer, the row that is left out of
    its own peers, and that row's vote.

    The evidence is the `category` that best explains the access, whether its purpose `needs` it,
    and how many other apps there (`peers`, `peers_asking`) and anywhere (`others`,
    `others_asking`) ask for it. Leaving the app itself out is what keeps the score monotone.

    share = (votes of peers that ask + m · catalogue share) / (votes of peers + m)

    A category whose name reveals no purpose needs what several of its apps ask for, unless
    several do without. More apps that ask cannot outvote those.
    """
    vote, counted = pl.col("vote"), pl.col("counted").cast(pl.Int64)
    cast, own_asks = vote * counted, pl.col("own_asks")
    members = members.join(voters, on="app").select(
        *("app", "category", "needs"),
        peers=counted.sum().over("category") - 1,
        votes=cast.sum().over("category") - vote,
    )
    overall = (cast.sum().over("access") - vote * own_asks + _CATALOGUE_PRIOR * _BASE_SHARE) / (
        voters.select(cast.sum()).item() - vote + _CATALOGUE_PRIOR
    )
    known, placed = pl.col("needs").is_not_null(), pl.col("category").is_not_null()
    prior = pl.when(known).then(_KNOWN_PURPOSE_PRIOR).otherwise(_UNKNOWN_PURPOSE_PRIOR)
    asking = cast.sum().over("category", "access") - vote * own_asks
    share = (asking + prior * pl.col("overall")) / (pl.col("votes") + prior)
    doing_without = pl.col("peers") - pl.col("peers_asking")
    customary = placed & (pl.col("peers_asking") >= _WITNESSES) & (doing_without < _WITNESSES)
    unplaced = rarity(pl.col("overall")) * (
        pl.when(pl.col("severity") >= GRAVE).then(1.0).otherwise(WITHOUT_CATEGORY)
    )
    return (
        held.lazy()
        .join(voters.lazy(), on="app")
        .with_columns(own_asks=counted.max().over("own", "access"))
        .with_columns(
            others=voters["counted"].sum() - 1,
            others_asking=counted.sum().over("access") - own_asks,
            overall=overall,
        )
        .join(members.lazy(), on="app", how="left")
        .with_columns(peers_asking=counted.sum().over("category", "access") - own_asks)
        .with_columns(
            rarity=pl.when(placed).then(rarity(share)).otherwise(unplaced),
            needs=pl.when(known)
            .then(pl.col("needs").list.contains(pl.col("access")))
            .otherwise(customary),
        )
        .with_columns(unusual=pl.when("needs").then(0.0).otherwise("rarity"))
        .drop("counted", "own", "own_asks", "vote", "votes", "rarity", "overall")
        .sort("app", "unusual", ~pl.col("needs"), "category")
        .unique(["app", "access"], keep="first", maintain_order=True)
        .collect()
    )
