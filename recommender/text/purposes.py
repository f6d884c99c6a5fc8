"""Which apps serve the same purpose, as opposed to being about the same subject."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.affinity.products import (
    Array,
    binary,
    dots_at,
    row_numbers,
    top_entries,
    values_at,
)
from recommender.text.headlines import FIRST_LINE, Headlines
from recommender.text.meanings import Embed, Floats, centre_of, centred, unit
from recommender.text.nearest import nearest
from recommender.text.prose import prose

KEPT = 30  # apps for each
_CROWD = 10  # the nearest apps, which tell what kind of app one is
_LEAST_COSINE = 0.35
_LEAST_BY_MEANING = 0.75
_LEAST_BY_WORDS = 0.25
_LEAST_BY_WORDS_ALONE = 0.35  # where either has no category
_LINE_CHARACTERS = 200
_OPENING_CHARACTERS = 480
_APPS_AT_ONCE = 1000
_PAIRS_AT_ONCE = 200_000
# A logistic regression on model-labelled pairs of F-Droid apps; see docs/fleet.md.
_ODDS = (
    -6.9
    + 4.6 * pl.col("meaning")
    + 2.8 * pl.col("crowd")
    + 3.5 * pl.col("text")
    + 1.4 * pl.col("headline")
    + 0.9 * pl.col("nouns")
    + 0.8 * pl.col("categories").fill_null(0.5)
    - 1.8 * pl.col("one_is_accessory")
)


def same_purpose(apps: pl.DataFrame, alike: csr_array, embed: Embed | None) -> pl.DataFrame:
    """(app, other, similarity), by the row numbers of apps(id, name, snippets, description,
    categories, candidate). `alike` holds the cosines of their texts' words.

    Only a `candidate` is named as `other`. Pairs without both embeddings are judged by words.
    """
    headlines = Headlines(apps)
    meanings = _meanings(apps, embed) if embed else np.zeros((apps.height, 1), np.float32)
    by_meaning = 1 / (1 + (-_ODDS).exp())
    # Whole texts alone would join an app to its plugins, and to its author's other apps.
    by_words = (pl.col("text") * pl.col("headline")).sqrt()
    in_category = pl.when(pl.col("categories") > 0).then(_LEAST_BY_WORDS)
    least = in_category.when(pl.col("categories").is_null()).then(_LEAST_BY_WORDS_ALONE)
    similarity = (
        pl.when(~pl.col("embedded"))
        .then(pl.when(by_words >= least).then(by_words))
        .when(pl.col("cosine") >= _LEAST_COSINE, by_meaning >= _LEAST_BY_MEANING)
        .then(by_meaning)
    )
    found = pl.concat(
        headlines.rivals(pairs.select("app", "other", similarity=similarity.round(4)).drop_nulls())
        for pairs in _compared(apps, alike, headlines, meanings)
    )
    best = found.sort("app", -pl.col("similarity"), "other")
    return best.filter(pl.int_range(pl.len()).over("app") < KEPT).sort("app", "other")


def _meanings(apps: pl.DataFrame, embed: Embed) -> Floats:
    """The first line's and the opening's, side by side. Zeros for a bare name, which misleads."""
    line = prose("line").replace("", None).str.head(_LINE_CHARACTERS)
    opening = prose("name", "snippets", "description").str.head(_OPENING_CHARACTERS)
    texts = apps.with_columns(line=FIRST_LINE).select(
        line="An app for: " + line, opening=pl.when(line.is_not_null()).then(opening)
    )
    vectors = np.concatenate(
        [
            embed([text for pair in some.iter_rows() for text in pair])
            for some in texts.fill_null("").iter_slices(_APPS_AT_ONCE)
        ]
    )
    lines, openings = vectors[::2], vectors[1::2]
    whole = lines.any(axis=1) & openings.any(axis=1)
    both = np.hstack([centred(part, centre_of(part)) for part in (lines, openings)])
    return unit(both * whole[:, None])


def _compared(
    apps: pl.DataFrame, alike: csr_array, headlines: Headlines, meanings: Floats
) -> Iterator[pl.DataFrame]:
    """The pairs that are near in words or in meaning, with all that tells for or against them."""
    near = nearest(meanings, KEPT)
    crowds = top_entries(near, _CROWD)
    # What an app shares with its neighbours is its kind, and the rest is its author's manner.
    kinds = unit(meanings + (crowds * crowds) @ meanings)
    words, texts = headlines.vectors(crowds), alike.maximum(alike.T)
    nouns, said = headlines.nouns(), binary(words)
    at = binary(near) + binary(alike)
    pairs = pl.DataFrame(
        {
            "app": row_numbers(at).astype(np.uint32),
            "other": at.indices.astype(np.uint32),
            "cosine": dots_at(meanings, meanings, at),
            "meaning": dots_at(kinds, kinds, at),
            "text": values_at(texts, at),
        }
    ).filter(apps["candidate"].gather(at.indices))
    facts = apps.select(
        pl.when(pl.col("categories").list.len() > 0).then("categories"),
        embedded=meanings.any(axis=1),
        crowd=crowds.sum(axis=1) / _CROWD,
        accessory=headlines.accessories,
    )
    for start in range(0, pairs.height + 1, _PAIRS_AT_ONCE):
        some = pairs.slice(start, _PAIRS_AT_ONCE)
        ends = some["app"].to_numpy(), some["other"].to_numpy()
        one, other = (facts[end] for end in ends)
        shared = one["categories"].list.set_intersection(other["categories"]).list.len()
        yield some.with_columns(
            headline=_dots(words, words, ends),
            nouns=(_dots(nouns, said, ends) + _dots(said, nouns, ends)) / 2,
            embedded=one["embedded"] & other["embedded"],
            crowd=(one["crowd"] + other["crowd"]) / 2,
            categories=shared / one["categories"].list.set_union(other["categories"]).list.len(),
            one_is_accessory=one["accessory"] != other["accessory"],
        )


def _dots(left: csr_array, right: csr_array, rows: tuple[Array, Array]) -> Array:
    return np.asarray((left[rows[0]] * right[rows[1]]).sum(axis=1))
