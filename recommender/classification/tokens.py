"""What is known about each app, as lists of tokens."""

import polars as pl

from recommender.text.prose import prose

# Caps that bound the cost of one app, however long its text or wide its use.
_MAX_WORDS = 200
_MAX_USAGE_TOKENS = 200
# Chinese and Japanese put no spaces between words, so each ideograph stands for one.
_WORD = r"\p{Han}|[\w--[\p{Han}_]]{1,30}"


def text_tokens(apps: pl.DataFrame, max_words: int = _MAX_WORDS) -> pl.DataFrame:
    """(title, words, pairs). The title is the name and snippets; the rest add the description."""
    pair = pl.concat_str(pl.element().shift(fill_value="^"), pl.element(), separator=" ")
    return apps.select(
        title=words_of(prose("name", "snippets")).list.head(_MAX_WORDS),
        words=words_of(prose("name", "snippets", "description")).list.head(max_words),
    ).with_columns(pairs=pl.col("words").list.eval(pair))


def words_of(text: pl.Expr) -> pl.Expr:
    spaced = text.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    return spaced.str.to_lowercase().str.extract_all(_WORD)


def with_usage_tokens(
    apps: pl.DataFrame, contexts: pl.DataFrame, segments: pl.DataFrame
) -> pl.DataFrame:
    """`apps`, with `contexts`, `users` and `segments`: lists of {token, weight}, or null."""
    rows = contexts.lazy().select(
        pl.col("user", "key", "value").cast(pl.String),
        pl.col("count").cast(pl.Float64),
        id=pl.col("app").cast(pl.String),
    )
    # A context weighs as much as the people who use the app there, each by their share of its
    # use, so that one heavy user does not draw the whole profile.
    share = pl.col("count") / pl.col("count").sum().over("user", "id", "key")
    profile = (
        rows.filter(pl.col("count") > 0)
        .drop_nulls(["key", "value"])
        .select("id", token=pl.format("{}={}", "key", "value"), weight=share)
        .group_by("id", "token")
        # Whole millionths add up to the same total in any order.
        .agg((pl.col("weight") * 1e6).round().sum() / 1e6)
    )
    audience = rows.select("id", token="user").drop_nulls().unique().with_columns(weight=1.0)
    members = audience.join(segments.lazy(), left_on="token", right_on="user")
    crowds = members.group_by("id", token="segment").agg(pl.sum("weight"))
    return (
        apps.lazy()
        .join(_strongest(crowds, "segments"), on="id", how="left", maintain_order="left")
        .join(_strongest(profile, "contexts"), on="id", how="left", maintain_order="left")
        .join(_strongest(audience, "users"), on="id", how="left", maintain_order="left")
        .collect()
    )


def _strongest(tokens: pl.LazyFrame, name: str) -> pl.LazyFrame:
    """Each app's heaviest tokens, less those that no other app has, such as session ids."""
    return (
        tokens.filter(pl.len().over("token") > 1)
        .sort("weight", "token", descending=[True, False])
        .group_by("id")
        .agg(pl.struct("token", "weight").head(_MAX_USAGE_TOKENS).alias(name))
    )
