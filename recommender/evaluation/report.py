"""Vouch beside baselines, on a part of the installation's data that no model here has seen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from recommender.affinity.matrices import Matrices, to_matrices
from recommender.affinity.products import (
    Array,
    scale_columns,
)
from recommender.evaluation.baselines import baselines, popular
from recommender.evaluation.holdout import MIN_APPS, Holdout, holdouts
from recommender.evaluation.measures import Shop, estimates, mean, ndcgs
from recommender.evaluation.requests import occasions, served
from recommender.evidence import Evidence
from recommender.ranking.assembly import assemble
from recommender.ranking.learning import learn
from recommender.ranking.model import Model, Shelf
from recommender.ranking.signals import Signals
from recommender.ranking.training import build

FEWEST = 20  # people to test on
SHARES = (0.125, 0.25, 0.5)  # of the data, beside all of it
VOUCH = "Vouch"

type Row = dict[str, Any]


class TooLittleData(Exception):
    pass


def evaluate(evidence: Evidence, gate: pl.DataFrame, progress: Callable[[str], None]) -> Row:
    """`gate` has each app's id, whether it is `allowed`, its `risk` (0 to 1), and if it is `risky`.

    Returns rows for the `comparison`, for Vouch's `leads` over the best baseline, for the `gains`
    from each kind of evidence, and for the `growth` of quality with data.
    """
    with threadpool_limits(1):
        data = to_matrices(evidence)
        gate = data.apps.select("id").join(gate, on="id", how="left", maintain_order="left")
        progress("Training without the held-out apps")
        trial = _Trial(data, gate.fill_null(strategy="zero"), progress)
        return {
            "comparison": [*trial.comparison()],
            "leads": [*trial.leads()],
            "gains": [*trial.gains()],
            "growth": [*trial.growth()],
        }


class _Trial:
    def __init__(self, data: Matrices, gate: pl.DataFrame, progress: Callable[[str], None]) -> None:
        self._data, self._progress = data, progress
        self._shelf = Shelf(gate["allowed"].to_numpy(), gate["risk"].cast(pl.Float32).to_numpy())
        self._shop = Shop(data.offered, gate["risky"].to_numpy(), data.labels)
        # Training's own splits have another seed, and are cut from what this one leaves.
        split = next(holdouts(data, seed=1))
        wanted = scale_columns(split.wanted, data.offered)
        asked = np.flatnonzero(np.diff(wanted.indptr))
        if len(asked) < FEWEST:
            raise TooLittleData(
                f"Only {len(asked)} people could be tested, and it takes {FEWEST}: that is about "
                f"{2 * FEWEST} who each have {MIN_APPS} or more of the apps on offer."
            )
        self._split = split = Holdout(split.seen, split.users[asked], wanted[asked])
        groups = {"warm": split.warm, "cold": ~split.warm}
        self._groups = {name: np.flatnonzero(at) for name, at in groups.items() if at.sum() > 1}
        learned = learn(split.seen, lambda _: None)
        self._settings = learned.ranker.settings
        signals = Signals(split.seen, self._settings)
        self._model = build(signals, learned, split.users, measured=False)
        self._lists = self._ask(self._model)
        self._others = dict(baselines(signals, split.users))

    def comparison(self) -> Iterator[Row]:
        split, methods = self._split, {VOUCH: self._lists, **self._others}
        for group, rows in self._groups.items():
            for method, lists in methods.items():
                figures = estimates(lists[rows], split.wanted[rows], self._shop)
                yield {"group": group, "method": method, "people": len(rows)} | {
                    name: estimate._asdict() for name, estimate in figures.items()
                }

    def leads(self) -> Iterator[Row]:
        """Vouch's NDCG less that of the best baseline, person by person."""
        ours = ndcgs(self._lists, self._split.wanted)
        theirs = {name: ndcgs(lists, self._split.wanted) for name, lists in self._others.items()}
        for group, rows in self._groups.items():
            _, best = max((scores[rows].mean(), name) for name, scores in theirs.items())
            lead = mean((ours - theirs[best])[rows])
            verdict = "better" if lead.low > 0 else "worse" if lead.high < 0 else "level"
            yield {"group": group, "method": best, "lead": lead._asdict(), "verdict": verdict}

    def gains(self) -> Iterator[Row]:
        """The NDCG that is lost when Vouch is trained again without something."""
        seen, wanted = self._split.seen, self._split.wanted
        bare = {
            "contacts": seen.calls.nnz and replace(seen, calls=_emptied(seen.calls)),
            "places": (seen.visits.nnz or seen.sightings.nnz)
            and replace(seen, visits=_emptied(seen.visits), sightings=_emptied(seen.sightings)),
        }
        for name, data in bare.items():
            if data:
                without = self._ask(self._trained(data, f"without {name}"))
                yield from self._gain(name, ndcgs(self._lists, wanted), ndcgs(without, wanted))
        if seen.contexts or seen.sightings.nnz:
            one, contexts = occasions(self._data, self._split)
            model = self._model
            if seen.contexts:
                model = self._trained(replace(seen, contexts={}), "without context")
            told, untold = self._ask(self._model, contexts), self._ask(model)
            yield from self._gain("context", ndcgs(told, one), ndcgs(untold, one))

    def growth(self) -> Iterator[Row]:
        """The same test, after training on a random share of who has what."""
        split = self._split
        draws = np.random.default_rng(0).random(split.seen.owned.nnz)
        for share in (*SHARES, 1):
            # What was left out of training is still not theirs to be offered.
            data = replace(split.seen.without(draws >= share), hidden=split.seen.hidden)
            ours = self._lists
            if share < 1:
                ours = self._ask(self._trained(data, f"on {share:.0%} of the data"))
            for method, lists in (VOUCH, ours), ("popular", popular(data, split.users)):
                scores = ndcgs(lists, split.wanted)
                for group, rows in self._groups.items():
                    facts = {"group": group, "method": method, "share": share}
                    yield facts | {"pairs": data.owned.nnz, "ndcg": mean(scores[rows])._asdict()}

    def _gain(self, name: str, whole: Array, without: Array) -> Iterator[Row]:
        for group, rows in self._groups.items():
            yield {
                "group": group,
                "evidence": name,
                "ndcg_without": mean(without[rows]).value,
                "ndcg_with": mean(whole[rows]).value,
                "gain": mean((whole - without)[rows])._asdict(),
            }

    def _trained(self, data: Matrices, how: str) -> Model:
        """It is asked without a context, so it need not learn how far to heed one."""
        self._progress(f"Training {how}")
        ranker = learn(data, lambda _: None, self._settings).ranker
        return assemble(Signals(data, self._settings), ranker, self._split.users)

    def _ask(self, model: Model, contexts: Sequence[Mapping[str, str]] = ()) -> csr_array:
        return served(model, self._split.users, self._shelf, contexts)


def _emptied(matrix: csr_array) -> csr_array:
    return csr_array(matrix.shape, dtype=np.float32)
