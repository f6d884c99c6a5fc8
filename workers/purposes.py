"""For each app, those of the same purpose, among which the server looks for a safer one."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recommender.affinity.products import Array
from recommender.evidence import Evidence
from recommender.ranking.model import Model
from recommender.ranking.tables import Lists
from recommender.text.purposes import same_purpose
from workers.queue import WARNING, Lease
from workers.texts import open_encoder
from workers.vector_cache import VectorCache

LEAST_TO_EMBED = 200  # described apps; among fewer, an app's nearest are not of its kind


def find_purposes(
    lease: Lease, model: Model, evidence: Evidence, scored: pl.Series
) -> tuple[Lists, str]:
    """Lists along the model's apps, and what to add to the job's detail.

    Only the `scored` apps, which have permission data, can be known to be safer.
    """
    if scored.is_empty():
        return _lists(model, np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0)), ""
    lease.update(detail="comparing purposes")
    settings, apps = lease.site.settings, _apps(model, evidence, scored)
    described = apps.filter(pl.coalesce("snippets", "description").is_not_null()).height
    encoder, fault = open_encoder(settings) if described >= LEAST_TO_EMBED else (None, None)
    if encoder:  # in a file of its own, since classification drops the vectors it did not ask for
        encoder.cache = VectorCache(settings.folder("models") / "purposes.sqlite")
    at = apps["at"].to_numpy()
    app, other, similarity = same_purpose(apps, _alike(model, at.tolist()), encoder)
    remark = ""
    if encoder:
        encoder.cache.prune()
        if encoder.put_off:
            remark = f"; {encoder.put_off:,} texts are left for later runs to embed"
    if fault:
        remark = (
            f". {WARNING}The embedding model {settings.embedding_model} {fault},"
            " so safer apps were found by their words alone."
        )
    return _lists(model, at[app.to_numpy()], at[other.to_numpy()], similarity.to_numpy()), remark


def _apps(model: Model, evidence: Evidence, scored: pl.Series) -> pl.DataFrame:
    """Those that are scored or installed, in the model's order."""
    order = pl.DataFrame({"id": model.apps}, {"id": pl.String}).with_row_index("at")
    is_scored = pl.col("id").is_in(scored.implode())
    return (
        order.filter(is_scored | pl.col("id").is_in(evidence.installs["app"].unique().implode()))
        .join(evidence.apps, on="id")
        .join(evidence.texts, on="id", how="left")
        .with_columns(candidate=is_scored & pl.col("offered"))
        .sort("at")
    )


def _alike(model: Model, apps: list[int]) -> csr_array:
    others, cosines = zip(*map(model.alike, apps), strict=True)
    starts = np.cumsum([0, *map(len, others)])
    rows = (np.concatenate(cosines), np.concatenate(others), starts)
    return csr_array(rows, shape=(len(apps), len(model.apps)))[:, apps]


def _lists(model: Model, apps: Array, others: Array, weights: Array) -> Lists:
    starts = np.searchsorted(apps, np.arange(len(model.apps) + 1))
    return Lists(starts, others.astype(np.int32), weights.astype(np.float32))
