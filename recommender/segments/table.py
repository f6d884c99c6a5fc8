"""Segments with their names and members, as frames."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from recommender.affinity.matrices import Matrices, to_matrices
from recommender.affinity.products import (
    binary,
    row_numbers,
    scale_columns,
    shares,
    top_product,
)
from recommender.evidence import Evidence
from recommender.privacy import MIN_PEOPLE
from recommender.segments.clusters import count_segments, habits, memberships

_LEAST_EXCESS = 0.03  # of a member's profile, over everybody's, for a trait to name a segment
_CLEAR_HABIT = 0.15
_CLOCK = {"night": "at night", "weekday": "on weekdays", "weekend": "at weekends"}


def segments(evidence: Evidence) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows of (id, name, size), the largest first, and rows of (user, segment)."""
    data = to_matrices(evidence)
    with threadpool_limits(1):
        members = memberships(data, count_segments(data))
    sizes = np.bincount(members.indices)
    ids = pl.Series("id", [str(number + 1) for number in range(len(sizes))], pl.String)
    names = _names(data, members.T.tocsr()[: len(sizes)]) if len(sizes) else []
    return (
        pl.DataFrame([ids, pl.Series("name", names, pl.String), pl.Series("size", sizes)]),
        pl.DataFrame(
            {
                "user": data.users.gather(row_numbers(members)),
                "segment": ids.gather(members.indices),
            }
        ),
    )


def _names(data: Matrices, pools: csr_array) -> list[str]:
    """Categories, or failing those apps, and a habit: "Games and Music, at night"."""
    offered = scale_columns(binary(data.profiles), data.offered)
    app_names = data.apps["name"].fill_null(data.apps["id"]).to_list()
    children = [name.rpartition(" > ")[2] for name in data.categories]
    categories = _traits(pools, shares(offered @ shares(data.labels)), children, _LEAST_EXCESS)
    apps = _traits(pools, offered, app_names, _LEAST_EXCESS)
    usual = _traits(pools, habits(data), _habit_names(data), _CLEAR_HABIT)
    names: list[str] = []
    for liked, used, habit in zip(categories, apps, usual, strict=True):
        name = ", ".join([" and ".join((liked or used or ["Mixed"])[:2]), *habit[:1]])
        if name in names:
            name += f" ({', '.join([*used[:1], str(len(names) + 1)])})"
        names.append(name)
    return names


def _traits(
    pools: csr_array, profiles: csr_array, names: list[str], least: float
) -> list[list[str]]:
    """For each pool, what three of its people share and it has most in excess of everybody."""
    means = top_product(shares(pools), profiles, 200, support=MIN_PEOPLE)
    overall = pools.sum(axis=0) @ profiles / pools.sum()
    excess = means.data - overall[means.indices]
    traits: list[list[str]] = [[] for _ in range(pools.shape[0])]
    rows = row_numbers(means)
    for at in np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > least)]:
        traits[rows[at]].append(names[means.indices[at]])
    return traits


def _habit_names(data: Matrices) -> list[str]:
    places = data.places.select(pl.coalesce("name", "the " + pl.col("kind"), "id")).to_series()
    names = [f"around {place}" for place in places]
    for key, (values, _) in data.contexts.items():
        clock = key in ("daypart", "day")
        names += [_CLOCK.get(v, f"in the {v}") if clock else f"{key} {v}" for v in values]
    return names
