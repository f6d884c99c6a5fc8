"""An app's headline is its name and its first line, where it says what it is."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.affinity.products import binary, unit_rows
from recommender.classification.tokens import words_of
from recommender.text.prose import prose

_MAX_WORDS = 16
_STEM = 6
_NAME_WEIGHT = 0.5  # a name is often made up
_OWN_SAY = 0.3  # against 1 for each neighbour
_BRAND_HOLDERS = 5  # a name that more headlines than this have is an ordinary word
_ADD_ON = (
    r"(?i)\b(plug-?ins?|add-?ons?|module|exten(sion|der)"
    r"|(icon|language|theme) ?pack|(theme|skin) for)\b"
)
_ACCESSORY = r"(?i)\b(remote|control(ler)?|companion|server|sync|download(er)?|widget|tile)s?\b"
_PREAMBLE = r"(?i)^.{0,40}?\bis (an?|the)\b|^[^:]{0,25}: "
_SEQUEL = (
    r"(?i)( (for|with(out)?|that|which|to|using|based|from|on|in|of|built|by|via|\p{Pd}) |\().*"
)
_FILLER = r"(?i)\b(app(lication)?|android|an?|the)\b"
FIRST_LINE = pl.coalesce(
    pl.col("snippets").str.extract(r"^\s*(.+)"),
    pl.col("description").str.extract(r"^\s*(.+?)(?:\n|[.!?]\s|$)"),
)


class Headlines:
    def __init__(self, apps: pl.DataFrame) -> None:
        """Of apps(name, snippets, description), which are then known by their row numbers."""
        lines = (
            apps.select("name", line=FIRST_LINE).with_row_index("app").with_columns(lead=_lead())
        )
        self._terms = _terms(lines).with_columns(
            holders=pl.len().over("term"), term=pl.col("term").rank("dense").cast(pl.Int32) - 1
        )
        brands = self._terms.filter("named", pl.col("holders") <= _BRAND_HOLDERS)["app"]
        self._lines = lines.with_columns(
            brand=pl.when(pl.col("app").is_in(brands.implode())).then("name"),
            add_on=prose("name", "line").str.contains(_ADD_ON),
        )
        self.accessories = lines.select(prose("name", "lead").str.contains(_ACCESSORY)).to_series()

    def vectors(self, neighbours: csr_array) -> csr_array:
        """Unit rows of TF-IDF, in which a word counts for more the more `neighbours` have it too.

        Those words name the kind of app, as "launcher" does and "blazingly" does not.
        """
        rarity = ((self._lines.height + 1) / pl.col("holders")).log()
        plain = self._matrix(pl.col("weight") * rarity)
        return unit_rows(plain * (binary(neighbours) @ binary(plain)) + _OWN_SAY * plain)

    def nouns(self) -> csr_array:
        """A 1 at the word by which each app says what it is: the last of its lead."""
        return binary(self._matrix(pl.col("noun")))

    def rivals(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs(app, other) in which neither is an add-on, nor made for the other."""
        lines = self._lines.filter(~pl.col("add_on"))
        return (
            pairs.join(lines.rename({"app": "other"}), on="other")
            .join(lines, on="app", suffix="_own")
            .filter(~_names("line", "brand_own"), ~_names("line_own", "brand"), ~_are_a_suite())
            .select(pairs.columns)
        )

    def _matrix(self, weight: pl.Expr) -> csr_array:
        entries = self._terms.select("app", "term", weight.cast(pl.Float32))
        apps, terms, weights = (column.to_numpy() for column in entries)
        shape = self._lines.height, np.max(terms, initial=0) + 1
        matrix = csr_array((weights, (apps, terms)), shape=shape)
        matrix.eliminate_zeros()
        return matrix


def _lead() -> pl.Expr:
    """Of "Bean is a music player for Android", the words "music player"."""
    said = prose("line").str.replace(_PREAMBLE, "").str.replace(_SEQUEL, "")
    return said.str.replace_all(_FILLER, " ")


def _are_a_suite() -> pl.Expr:
    """As "Termux", "Termux:API" and "Termux:Widget" are."""
    one, other = (pl.col(name).str.extract(r"^([^:]+)") for name in ("name", "name_own"))
    return ((one == other) & (pl.col("name") != pl.col("name_own"))).fill_null(False)


def _names(line: str, brand: str) -> pl.Expr:
    """Letter case tells "for Lawnchair" from "a torch", but not at the start of a sentence."""
    return pl.col(line).str.contains(" " + pl.col(brand), literal=True).fill_null(False)


def _terms(lines: pl.DataFrame) -> pl.DataFrame:
    """(app, term, named, noun, weight)."""
    parts = {
        "name": words_of(prose("name")).list.head(_MAX_WORDS),
        "line": words_of(prose("line")).list.head(_MAX_WORDS),
        "lead": words_of(pl.col("lead")).list.head(_MAX_WORDS).list.tail(1),
    }
    words = pl.concat(
        lines.select("app", term=terms, named=part == "name", noun=part == "lead")
        for part, terms in parts.items()
    )
    weight = pl.when(pl.all("named")).then(_NAME_WEIGHT).otherwise(1.0)
    return (
        words.explode("term", empty_as_null=False)
        .group_by("app", pl.col("term").str.replace(r"^(\w{3,})s$", "$1").str.head(_STEM))
        .agg(pl.any("named"), pl.any("noun"), weight=weight)
    )
