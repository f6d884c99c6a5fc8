"""Learn a model from evidence."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.evidence import Evidence
from recommender.ranking.model import Model
from recommender.ranking.tables import Lists, Names, Tables


def fit(evidence: Evidence, progress: Callable[[str], None] = lambda _: None) -> Model:
    """Rank by popularity."""
    progress("Counting users")
    users, apps = evidence.users["id"].sort(), evidence.apps.sort("id")

    def matrix(pairs: pl.DataFrame, rows: pl.Series) -> csr_array:
        pairs = pairs.unique()
        at = rows.search_sorted(pairs[:, 0]), apps["id"].search_sorted(pairs[:, 1])
        return csr_array((np.ones(len(pairs)), at), shape=(len(rows), len(apps)))

    def lists(rows: csr_array) -> Lists:
        return Lists(rows.indptr, rows.indices, rows.data)

    owned = matrix(
        pl.concat([evidence.usage["user", "app"], evidence.installs["user", "app"]]), users
    )
    labels = apps.select("categories", "id").explode("categories").drop_nulls()
    categories = labels["categories"].unique().sort()
    members = matrix(labels, categories)
    popularity = owned.sum(axis=0)
    chart = np.argsort(-popularity, kind="stable")
    charts = members[:, chart].sorted_indices()
    by_user = np.zeros(len(users), np.int8)
    tables = Tables(
        lists(csr_array(owned.shape)),
        np.zeros((1, 4)),
        np.full((1, 4), -1),
        by_user,
        by_user,
        np.zeros((len(users), 2)),
        lists(matrix(evidence.hidden["user", "app"], users)),
        lists(owned),
        lists(csr_array((len(apps), len(apps)))),
        lists(csr_array((0, len(apps)))),
        lists(members),
        Lists(charts.indptr, chart[charts.indices], charts.data),
        lists(members.T.tocsr()),
        chart,
        popularity,
        np.log1p([popularity, popularity]),
        np.where(popularity > 0, 3, 0),
    )
    app_names = apps["name"].fill_null(apps["id"]).to_list()
    names = Names(users.to_list(), apps["id"].to_list(), app_names, categories.to_list(), [], [])
    return Model(tables, names, {})
