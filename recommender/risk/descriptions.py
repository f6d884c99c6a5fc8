"""How unusual each kind of access is among apps that describe themselves in the same words."""

import numpy as np
import polars as pl
import scipy  # loads `sparse` on first use, which scoring one APK may never reach

from recommender.risk.catalogue import ACCESS
from recommender.risk.peers import rarity

# An app says what it is for at the start, and these caps bound the cost of a long text.
_CHARACTERS = {"name": 60, "snippets": 120, "description": 240}
_KEYWORDS = 4
_WORD = r"\p{Han}{2}|\p{L}{3,30}"
_MARKUP = r"</?[a-zA-Z][^<>]*>|&#?\w+;|https?://\S+"
# Among short texts, these are rare enough to pass for keywords.
_FILLER = (
    r"^(all|and|any|apps?|are|but|can|for|from|has|have|into|its|just|more|not|one|only|that|the"
    r"|their|them|they|this|use|very|what|when|where|which|will|with|without|you|your)$"
)
# A word of fewer other apps is no evidence, and a word of most apps tells no purpose.
_FEWEST, _MOST = 3, 0.5
# The imagined peers that side with the category.
_PRIOR = 10
_MAX_WEIGHT = 0.6
# A word tells a purpose if this share of its apps are in one category.
_TELLING = 0.6
# An app's category is in doubt if, for each of its words, under this share has a use for an access.
_DOUBT = 0.1
_MILLION = 1_000_000


def keywords(apps: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """(app, original, word, focus): each app's top words by TF-IDF. Copies share an `original`.

    A word's `focus` is the share of its apps that are in its commonest category.
    """
    parts = [pl.col(name).str.head(size) for name, size in _CHARACTERS.items()]
    text = pl.concat_str([parts[0], *parts], separator=" ", ignore_nulls=True).str.replace_all(
        _MARKUP, " "
    )
    texts = apps.select("app", text=text.str.to_lowercase()).filter(pl.col("text") != "")
    texts = texts.with_columns(original=pl.col("app").min().over("text"))
    originals = texts.filter(pl.col("app") == pl.col("original"))
    chosen = (
        originals.lazy()
        .select("original", word=pl.col("text").str.extract_all(_WORD))
        .explode("word", empty_as_null=False)
        .filter(~pl.col("word").str.contains(_FILLER))
        .group_by("original", "word")
        .len("uses")
        .with_columns(apps=pl.len().over("word"))
        .filter(pl.col("apps").is_between(_FEWEST + 1, _MOST * originals.height))
        .with_columns(weight=pl.col("uses") * (originals.height / pl.col("apps")).log())
        .group_by("original")
        .agg(pl.col("word").top_k_by(["weight", "word"], _KEYWORDS))
        .explode("word")
        .collect()
    )
    words = texts.drop("text").join(chosen, on="original")
    spread = words.join(members, on="app").group_by("word", "category").len()
    most = spread.group_by("word").agg(focus=pl.max("len"))
    return words.join(most, on="word", how="left").with_columns(
        pl.col("focus").fill_null(0) / pl.len().over("word")
    )


def compare_with_described(
    words: pl.DataFrame, voters: pl.DataFrame, needed: pl.DataFrame, held: pl.DataFrame
) -> pl.DataFrame:
    """`held`, with `unusual` drawn toward its rarity among the apps that share a keyword.

    Such a peer speaks for an access if it asks for it or its category needs it. Totals are kept
    by word, so no two apps are ever compared. The evidence is the most telling `word`, its
    peers (`alike`), and how many of them ask (`alike_asking`).

    weight = 0.6 · votes / (votes + 10)
    """
    if words.is_empty():
        none = pl.lit(None, pl.Int64)
        return held.with_columns(
            word=pl.lit(""), alike=none, alike_asking=none, described="unusual"
        )
    evidence = _evidence(words, voters, needed, held)
    votes = pl.lit(evidence["votes"])
    weight = _MAX_WEIGHT * votes / (votes + _PRIOR)
    share, doubted = pl.lit(evidence["share"]), pl.lit(evidence["doubted"].cast(pl.Float64))
    among_alike = pl.when("needs").then(doubted).otherwise(rarity(share))
    return held.with_columns(
        *evidence.select("word", "alike", "alike_asking"),
        described=(1 - weight) * pl.col("unusual") + weight * among_alike,
    )


def _evidence(
    words: pl.DataFrame, voters: pl.DataFrame, needed: pl.DataFrame, held: pl.DataFrame
) -> pl.DataFrame:
    """A row for each of `held`, from the app's keywords, leaving the app itself out."""
    # Whole millionths add up to the same total in any order.
    vote = (_MILLION * pl.col("vote") / pl.col("app").n_unique().over("original")).cast(pl.Int64)
    words = words.join(voters, on="app").with_columns(
        vote=vote, number=pl.col("word").rank("dense"), alike=pl.len().over("word") - 1
    )
    words = words.filter(pl.col("alike") >= _FEWEST).sort(
        "app", pl.col("focus") < _TELLING, -pl.col("alike").cast(pl.Int64), "word"
    )
    app, word, votes = (words[name].to_numpy() for name in ("app", "number", "vote"))
    # Each app's keywords, the most telling first. Word 0, which no app has, fills the gaps.
    slots, own = np.zeros((voters.height, _KEYWORDS), np.int64), np.zeros(voters.height)
    slots[app, np.arange(len(app)) - np.searchsorted(app, app)], own[app] = word, votes
    names = words.unique("number").select("number", "word", "focus")
    names = pl.select(number=pl.int_range(word.max(initial=0) + 1)).join(
        names, "number", "left", maintain_order="left"
    )
    has = scipy.sparse.csr_array((np.ones(len(app)), (word, app)), (names.height, voters.height))
    asks, needs = _table(held, voters.height), _table(needed, voters.height)
    uses = asks.maximum(needs)

    asker, kind = _cells(held)
    asker = voters["own"].to_numpy()[asker]
    keys = slots[asker]
    real, at = keys > 0, (keys, kind[:, None])
    own_use = real * uses[asker, kind][:, None]
    alike = has.sum(axis=1)[keys] - real
    with_use = (has @ uses).toarray()[at] - own_use
    total = ((has @ own)[keys] - real * own[asker, None]).sum(axis=1)
    support = ((has @ (uses * own[:, None])).toarray()[at] - own_use * own[asker, None]).sum(axis=1)
    asking = (has @ asks).toarray()[keys[:, 0], kind] - asks[asker, kind]
    telling = names["focus"].fill_null(0).to_numpy()[keys[:, 0]] >= _TELLING
    return pl.DataFrame(
        {
            "word": names["word"].gather(keys[:, 0]),
            "alike": alike[:, 0].astype(np.int64),
            "alike_asking": asking.astype(np.int64),
            "votes": total / _MILLION,
            "share": support / total.clip(1),
            "doubted": telling & (with_use <= _DOUBT * alike).all(axis=1),
        }
    )


def _cells(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    kinds = rows["access"].cast(pl.Enum(list(ACCESS))).to_physical()
    return rows["app"].to_numpy(), kinds.to_numpy()


def _table(rows: pl.DataFrame, apps: int) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((np.ones(rows.height), _cells(rows)), (apps, len(ACCESS)))
