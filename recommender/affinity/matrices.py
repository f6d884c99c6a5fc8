"""Evidence as sparse matrices. Everything is numbered in order of id, so row order is lost here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.affinity.contexts import common_contexts
from recommender.affinity.products import Array, binary, row_numbers, top_entries, with_values
from recommender.affinity.texts import Texts
from recommender.context import LOCATION
from recommender.evidence import Evidence

PROFILE_SIZE = 300  # a person's most used apps, which speak for them
SECONDS_PER_USE = 60


class Context(NamedTuple):
    values: pl.Series
    uses: csr_array  # the entries of `owned` × those values


@dataclass(frozen=True)
class Matrices:
    users: pl.Series
    apps: pl.DataFrame
    categories: pl.Series
    places: pl.DataFrame
    owned: csr_array  # users × apps: 1 + log(1 + uses + minutes)
    since: Array  # for each entry of `owned`, when it was taken up; -inf if unknown
    hidden: csr_array  # users × apps
    labels: csr_array  # apps × categories
    calls: csr_array  # users × users, either way: log(1 + calls + minutes)
    visits: csr_array  # users × places: log(1 + visits)
    sightings: csr_array  # the entries of `owned` × the places where they were used
    contexts: dict[str, Context]  # by key, other than the place
    texts: Texts
    dismissed: csr_array  # users × apps: 1 for a person's earliest dismissal, 2 for the next...
    ignored: csr_array  # users × apps: fruitless impressions

    @cached_property
    def profiles(self) -> csr_array:
        return top_entries(self.owned, PROFILE_SIZE)

    @cached_property
    def has_apps(self) -> Array:
        return np.asarray(np.diff(self.owned.indptr), bool)

    @cached_property
    def user_counts(self) -> Array:
        return np.bincount(self.owned.indices, minlength=len(self.apps))

    @cached_property
    def offered(self) -> Array:
        return self.apps["offered"].to_numpy()

    @cached_property
    def downloads(self) -> pl.Series:
        return self.apps["popularity"].fill_nan(0).fill_null(0)

    def without(self, held: Array) -> Matrices:
        """As if those entries of `owned` had never been seen."""
        owned = with_values(self.owned, self.owned.data * ~held)
        kept = np.flatnonzero(~held)
        return replace(
            self,
            owned=owned,
            since=self.since[kept],
            hidden=self.hidden - self.hidden * binary(with_values(self.owned, held)),
            sightings=self.sightings[kept],
            contexts={key: Context(v, uses[kept]) for key, (v, uses) in self.contexts.items()},
        )


def to_matrices(evidence: Evidence) -> Matrices:
    """Rows about a user or an app that `users` or `apps` does not list are left out."""
    users, apps = evidence.users["id"].sort(), evidence.apps.sort("id")
    located = evidence.contexts.filter(key=LOCATION)
    met = pl.concat([evidence.locations["id"], evidence.visits["location"], located["value"]])
    places = met.unique().to_frame().join(evidence.locations, on="id", how="left").sort("id")
    categories, labels = _labels(apps)
    pairs = _pairs(evidence, users, apps["id"])
    calls = evidence.calls.filter(pl.col("user") != pl.col("contact"))
    called = _matrix(calls.select("user", "contact", _amount().clip(1)), users, users)
    called = called + called.T
    visits = evidence.visits.select("user", "location", pl.col("count").clip(1))
    visited = _matrix(visits, users, places["id"])
    owned = _csr(pairs, (len(users), len(apps)))
    contexts = {}
    for key, rows in common_contexts(evidence.contexts).items():
        values = rows["value"].unique().sort()
        contexts[key] = Context(values, _pair_matrix(rows, owned, users, apps["id"], values))
    dismissed = evidence.dismissed.sort("time", "app").select(
        "user", "app", pl.int_range(1, pl.len() + 1).over("user")
    )

    def unowned(triples: pl.DataFrame) -> csr_array:
        matrix = _matrix(triples, users, apps["id"])
        return matrix - matrix * binary(owned)

    return Matrices(
        users=users,
        apps=apps,
        categories=categories,
        places=places,
        owned=owned,
        since=pairs["since"].to_numpy(),
        hidden=binary(_matrix(evidence.hidden.select("user", "app", one=1), users, apps["id"])),
        labels=labels,
        calls=with_values(called, np.log1p(called.data)),
        visits=with_values(visited, np.log1p(visited.data)),
        sightings=_pair_matrix(located, owned, users, apps["id"], places["id"]),
        contexts=contexts,
        texts=Texts(apps.join(evidence.texts, on="id", how="left", maintain_order="left")),
        dismissed=unowned(dismissed),
        ignored=unowned(evidence.ignored.select("user", "app", "count")),
    )


def _pair_matrix(
    rows: pl.DataFrame, owned: csr_array, users: pl.Series, apps: pl.Series, values: pl.Series
) -> csr_array:
    """The entries of `owned` × `values`, from rows of user, app, value and count."""
    entries = pl.DataFrame({"user": row_numbers(owned), "app": owned.indices.astype(np.int32)})
    numbered = rows.select(
        position("user", users),
        position("app", apps),
        position("value", values),
        pl.col("count").clip(1),
    ).join(entries.with_row_index("entry"), on=["user", "app"])
    return _csr(numbered.select("entry", "value", "count"), (owned.nnz, len(values)))


def _labels(apps: pl.DataFrame) -> tuple[pl.Series, csr_array]:
    """Categories that differ only in letter case are one, under their commonest spelling.

    An app of `Parent > Child` is in `Parent` too.
    """
    labels = apps.select("id", "categories").explode("categories").drop_nulls()
    parents = labels.with_columns(pl.col("categories").str.extract("^(.+?) > ")).drop_nulls()
    labels = pl.concat([labels, parents])
    spellings = labels.group_by("categories").len().sort(-pl.col("len").cast(int), "categories")
    chosen: dict[str, str] = {}
    respelt = {name: chosen.setdefault(name.casefold(), name) for name in spellings["categories"]}
    categories = pl.Series("category", sorted(chosen.values()), pl.String)
    labels = labels.with_columns(pl.col("categories").replace(respelt), one=1)
    return categories, binary(_matrix(labels, apps["id"], categories))


def _pairs(evidence: Evidence, users: pl.Series, apps: pl.Series) -> pl.DataFrame:
    """Who has what, from use and installs, in the order of a matrix's entries."""
    pair = position("user", users), position("app", apps)
    used = evidence.usage.select(*pair, amount=_amount(), since=pl.col("first").dt.epoch())
    installed = evidence.installs.select(*pair, amount=0.0, since=pl.col("time").dt.epoch())
    return (
        pl.concat([used, installed])
        .drop_nulls(["user", "app"])
        .group_by("user", "app")
        .agg(
            1 + pl.col("amount").max().log1p(),
            pl.col("since").min().cast(pl.Float64).fill_null(-np.inf),
        )
        .sort("user", "app")
    )


def _amount() -> pl.Expr:
    return pl.col("count").fill_null(0) + pl.col("seconds").fill_null(0) / SECONDS_PER_USE


def position(column: str, ids: pl.Series) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(ids), strict=False).to_physical().cast(pl.Int32)


def _matrix(triples: pl.DataFrame, rows: pl.Series, columns: pl.Series) -> csr_array:
    row, column, value = triples.columns
    numbered = triples.select(position(row, rows), position(column, columns), value)
    return _csr(numbered, (len(rows), len(columns)))


def _csr(triples: pl.DataFrame, shape: tuple[int, int]) -> csr_array:
    rows, columns, values = (column.to_numpy() for column in triples[:, :3].drop_nulls())
    at = rows.astype(np.int32), columns.astype(np.int32)
    return csr_array((values.astype(np.float64), at), shape=shape).astype(np.float32)
