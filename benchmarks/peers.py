"""Recommend with a peer, from the files that Vouch imports: peers.py METHOD IMPORT_DIR OUT.csv

The peer is tuned by NDCG@10 on a fifth of each person's apps, then refitted on all of them.
People without apps get the most popular. It shares no code with Vouch, and pools nobody for
privacy. Writes user, app and score, best first.
"""

import argparse
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy.linalg import inv
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_limits

type Array = NDArray[Any]

TOP = 10
PEOPLE = {
    "users": ["id"],
    "usage": ["user"],
    "installs": ["user"],
    "calls": ["user", "contact"],
    "visits": ["user"],
}


def als(uses: csr_array, emphasis: float, factors: int, ridge: float, alpha: float) -> Array:
    """Implicit-feedback matrix factorisation (Hu, Koren and Volinsky), by `implicit`."""
    model = AlternatingLeastSquares(
        factors, ridge, alpha, num_threads=1, use_gpu=False, random_state=0
    )
    model.fit(csr_matrix(weighted(uses, emphasis)), show_progress=False)
    return np.asarray(model.user_factors @ model.item_factors.T)


def ease(uses: csr_array, emphasis: float, ridge: float) -> Array:
    """Steck's X·B, with B = I − P / diag(P) and P = (XᵀX + λI)⁻¹, over the whole catalogue.

    X·P = (XXᵀ + λI)⁻¹X, so the matrix to invert is users × users: the smaller side here.
    """
    x = weighted(uses, emphasis)
    gram = (x @ x.T).toarray()
    gram[np.diag_indices_from(gram)] += ridge
    xp = (x.T @ inv(gram, overwrite_a=True, assume_a="pos")).T
    diagonal = (1 - x.multiply(xp).sum(axis=0)) / ridge
    xp /= -diagonal
    return np.asarray(x + xp)


METHODS: dict[str, tuple[Callable[..., Array], dict[str, list[float]]]] = {
    "als": (
        als,
        {
            "emphasis": [0, 1],
            "factors": [32, 64],
            "ridge": [30, 100, 300],
            "alpha": [3, 10, 30, 100],
        },
    ),
    "ease": (ease, {"emphasis": [0, 0.5, 1], "ridge": [10, 30, 100, 300, 1e3, 3e3, 1e4]}),
}


def weighted(uses: csr_array, emphasis: float) -> csr_array:
    """(1 + log count) to a power: 0 ignores how much an app is used."""
    values = (1 + np.log(uses.data)) ** np.float32(emphasis)
    return csr_array((values, uses.indices, uses.indptr), shape=uses.shape)


def read(folder: Path) -> tuple[pl.Series, pl.Series, csr_array]:
    """Users, apps, and how often each used each."""
    tables = {file.stem: pl.read_csv(file, infer_schema=False) for file in folder.glob("*.csv")}
    ids = [tables[name][column] for name in PEOPLE.keys() & tables for column in PEOPLE[name]]
    held = pl.concat([tables[n] for n in ("usage", "installs") if n in tables], how="diagonal")
    users, apps = pl.concat(ids).unique().sort(), held["app"].unique().sort()
    counts = held.get_column("count", default=pl.repeat(1, len(held), eager=True))
    at = users.search_sorted(held["user"]), apps.search_sorted(held["app"])
    values = counts.cast(pl.Float32).fill_null(1).clip(1).to_numpy()
    rows, columns = (side.to_numpy().astype(np.int32) for side in at)
    return users, apps, csr_array((values, (rows, columns)), shape=(len(users), len(apps)))


def split(uses: csr_array) -> tuple[csr_array, csr_array]:
    """What is seen, and a hidden fifth of each person's apps."""
    sizes = np.diff(uses.indptr)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    shuffled = np.lexsort((np.random.default_rng(0).random(uses.nnz), owners))
    wanted = uses.copy()
    wanted.data[shuffled] *= np.arange(uses.nnz) - uses.indptr[owners] < sizes[owners] // 5
    wanted.eliminate_zeros()
    return uses - wanted, wanted


def best(scores: Array, uses: csr_array) -> tuple[Array, Array]:
    """Each person's best new apps and their scores, as users × TOP."""
    scores[np.diff(uses.indptr) == 0] = (uses > 0).sum(axis=0)
    scores[uses.nonzero()] = -np.inf
    apps = np.array([np.argpartition(-row, TOP)[:TOP] for row in scores])
    order = np.lexsort((apps, -np.take_along_axis(scores, apps, axis=1)))
    apps = np.take_along_axis(apps, order, axis=1)
    return apps, np.take_along_axis(scores, apps, axis=1)


def ndcg(apps: Array, wanted: csr_array) -> float:
    sizes = np.diff(wanted.indptr)
    asked = np.flatnonzero(sizes)
    hits = wanted[asked[:, None], apps[asked]].toarray() > 0
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    return float(np.mean(hits @ discounts / discounts.cumsum()[sizes[asked].clip(max=TOP) - 1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    method, grid = METHODS[arguments.method]

    start = time.perf_counter()
    users, apps, uses = read(arguments.folder)
    seen, wanted = split(uses)
    chosen = max(
        (dict(zip(grid, values, strict=True)) for values in product(*grid.values())),
        key=lambda settings: ndcg(best(method(seen, **settings), seen)[0], wanted),
    )
    tuned = time.perf_counter()
    top, scores = best(method(uses, **chosen), uses)
    lists = {
        "user": users.gather(np.arange(top.size) // TOP),
        "app": apps.gather(top.ravel()),
        "score": scores.ravel(),
    }
    pl.DataFrame(lists).write_csv(arguments.out)
    took = f"tuning {tuned - start:.1f} s, final fit and lists {time.perf_counter() - tuned:.1f} s"
    print(f"{arguments.method} {chosen}: {took}", file=sys.stderr)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
