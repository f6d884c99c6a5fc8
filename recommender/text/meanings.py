"""A sentence embedding for each app."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recommender.text.prose import package_words, prose

type Floats = NDArray[np.float32]
# A unit vector for each text, or zeros for one that is empty or was not reached.
type Embed = Callable[[Sequence[str]], Floats]

_TITLE_CHARACTERS = 200
_OPENING_CHARACTERS = 480  # time grows with length, and more than this added little
_TITLE_WEIGHT = 0.6
_BATCH = 1000


def app_meanings(apps: pl.DataFrame, embed: Embed) -> Floats:
    """A unit vector for each of apps(id, name, snippets, description), or zeros if it has none.

    It adds the title's embedding to that of the text's opening, in which the title would drown.
    """
    title = prose("name", "snippets").replace("", None).fill_null(package_words())
    opening = prose("name", "snippets", "description").replace("", None).fill_null(title)
    texts = apps.select(
        title=title.str.head(_TITLE_CHARACTERS), opening=opening.str.head(_OPENING_CHARACTERS)
    ).with_columns(pl.col("title").replace("", None).fill_null(pl.col("opening")))
    meanings = np.zeros((apps.height, embed([]).shape[1]), np.float32)
    for rows in _batches(apps):
        vectors = embed([text for pair in texts[rows].iter_rows() for text in pair])
        titles, openings = vectors[::2], vectors[1::2]
        whole = titles.any(axis=1) & openings.any(axis=1)
        meanings[rows] = unit(_TITLE_WEIGHT * titles + openings) * whole[:, None]
    return meanings


def summary_meanings(apps: pl.DataFrame, embed: Embed) -> Floats:
    """The centred embedding of each app's snippets alone, since a made-up name is noise."""
    snippets = prose("snippets").replace("", None).str.head(_TITLE_CHARACTERS)
    texts = apps.select(("An app for: " + snippets).fill_null("")).to_series()
    meanings = np.zeros((apps.height, embed([]).shape[1]), np.float32)
    for rows in _batches(apps):
        meanings[rows] = embed(texts.gather(rows).to_list())
    return centred(meanings, centre_of(meanings))


def _batches(apps: pl.DataFrame) -> list[NDArray[np.intp]]:
    """Shuffled, so that if embedding stops short, the apps that it reached are a fair sample."""
    return np.split(shuffled(apps["id"]), range(_BATCH, apps.height, _BATCH))


def shuffled(ids: pl.Series) -> NDArray[np.intp]:
    """The positions of these ids, in an order that looks random and that only they decide."""
    keys = pl.Series([zlib.crc32(id.encode()) for id in ids], dtype=pl.Int64)
    order = pl.DataFrame({"key": keys, "id": ids}).select(pl.arg_sort_by("key", "id"))
    return order.to_series().to_numpy().astype(np.intp)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))


def centre_of(vectors: Floats) -> Floats:
    """Nearly the mean of those that are not zero, and short of it where they are few."""
    return np.asarray(vectors.sum(axis=0) / (1 + vectors.any(axis=1).sum()), np.float32)


def centred(vectors: Floats, centre: Floats) -> Floats:
    """Directions from `centre`, which takes out what all the texts share. Zeros stay zeros."""
    return np.asarray(unit(vectors - centre) * vectors.any(axis=1, keepdims=True))
