"""What verdicts add to the score: points for permissions, which are never negative."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import scipy  # loads `sparse` on first use, which scoring one APK may never reach

from recommender.risk.points import HIGH_POINTS

if TYPE_CHECKING:
    from lightgbm import Booster

# Apps that ask for the same permissions are one piece of evidence, and so is a family of malware.
FEWEST = 20
# With this many more of the rarer verdict, they have half of their greatest say.
_HALF_SAY, _GREATEST_SAY = 30, 0.95
_ALARMS = 0.03
_MAX_FEATURES = 300
_ROUNDS = 100
_BOOSTING = {
    "objective": "binary",
    "lambda_l2": 0.1,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
_EXPLAINED = 150


def examples(apps: pl.DataFrame, granted: pl.DataFrame) -> pl.DataFrame:
    """(app, family, malicious, weight) for the apps with a verdict. Empty if either is too rare.

    A `family` is the apps with the same permissions, numbered in an order that ids do not affect.
    One of n apps weighs √n in all, since its size says more of its maker than of other apps.
    """
    judged = apps.filter(pl.col("verdict").is_in(["malicious", "benign"]))
    asked = granted.join(judged, on="app", how="semi").group_by("app")
    names = asked.agg(pl.col("permission").sort().str.join("|"))
    found = judged.join(names, on="app", how="left").select(
        "app",
        family=pl.col("permission").fill_null("").rank("dense"),
        malicious=pl.col("verdict") == "malicious",
    )
    found = found.with_columns(weight=1 / pl.len().over("family", "malicious").sqrt())
    return found.sort("app") if evidence(found) >= FEWEST else found.clear()


def evidence(examples: pl.DataFrame) -> int:
    """The number of families with the rarer verdict."""
    return min(examples.filter(malicious=side)["family"].n_unique() for side in (True, False))


def commonest(requests: pl.DataFrame, column: str, among: pl.DataFrame) -> pl.DataFrame:
    """(column, feature): a number for each value that several of these apps have."""
    counts = requests.join(among, on="app", how="semi").group_by(column).len()
    kept = counts.filter(pl.col("len") >= 3).sort(-pl.col("len").cast(pl.Int64), column)
    return kept.head(_MAX_FEATURES).select(column).with_row_index("feature")


def matrix(
    entries: pl.DataFrame, value: pl.Series, shape: tuple[int, int]
) -> scipy.sparse.csr_array:
    at = (entries[name].to_numpy().astype(np.int32) for name in ("app", "feature"))
    return scipy.sparse.csr_array((value.to_numpy(), tuple(at)), shape)


def learned_points(
    examples: pl.DataFrame, unneeded: pl.DataFrame, plain: pl.Series
) -> tuple[float, pl.DataFrame]:
    """(k, (app, access, learned)): an app's points become k · points + Σ learned.

    Monotone boosting is fitted to the permissions that a purpose does not need. An app earns the
    rise of its log odds over those of an app with none. `plain` is the points before any
    comparison with peers.
    """
    features = commonest(unneeded, "permission", examples)
    entries = unneeded.join(features, on="permission")
    if features.is_empty():
        return 1.0, entries.select("app", "access", learned="reach")
    # The last row is an app that asks for nothing.
    asks = scipy.sparse.csr_matrix(
        matrix(entries, entries["reach"], (len(plain) + 1, len(features)))
    )
    rows = examples["app"].to_numpy()
    model = _boost(asks[rows], examples)
    odds = np.asarray(model.predict(asks, raw_score=True, num_threads=1))
    rise = odds[:-1] - odds[-1]
    benign = examples.filter(~pl.col("malicious"))["app"].to_numpy()
    scale = _scale(rise[benign], plain.to_numpy()[benign])
    count = evidence(examples) - FEWEST
    say = _GREATEST_SAY * count / (count + _HALF_SAY)
    earned = pl.Series(say * scale * rise)
    effect = pl.lit(_effects(model, asks[rows])).gather("feature")
    shares = entries.with_columns(effect=effect).group_by("app", "access").agg(pl.sum("effect"))
    share = pl.col("effect") / pl.col("effect").sum().over("app")
    return 1 - say, shares.select("app", "access", learned=pl.lit(earned).gather("app") * share)


def _scale(rise: np.ndarray, plain: np.ndarray) -> float:
    """Points for a unit of log odds, given those of the benign apps.

    They keep their mean, or up to double it while no more than 3% of them become `high`.
    """
    even = plain.mean() / max(rise.mean(), 1)
    return float(np.clip(HIGH_POINTS / max(np.quantile(rise, 1 - _ALARMS), 1), even, 2 * even))


def _boost(asks: scipy.sparse.csr_matrix, examples: pl.DataFrame) -> Booster:
    import lightgbm  # slow to load, and most catalogues have too few verdicts to need it

    malicious = examples["malicious"].to_numpy()
    # Both verdicts weigh the same in all, and together as much as the evidence for them.
    own = examples["weight"].to_numpy()
    weights = own * evidence(examples) / np.bincount(malicious, own)[malicious.astype(int)]
    settings = _BOOSTING | {"monotone_constraints": [1] * asks.shape[1]}
    return lightgbm.train(settings, lightgbm.Dataset(asks, malicious, weight=weights), _ROUNDS)


def _effects(model: Booster, asks: scipy.sparse.csr_matrix) -> pl.Series:
    """Each permission's mean Shapley value where it is asked for, in thousandths from 1 up."""
    sample = asks[:: 1 + asks.shape[0] // _EXPLAINED].toarray()
    values = np.asarray(model.predict(sample, pred_contrib=True, num_threads=1))[:, :-1]
    means = (values * (sample > 0)).sum(axis=0) / (sample > 0).sum(axis=0).clip(1)
    return pl.Series((1000 * means).clip(1).astype(np.int64))
