"""Learn a model from evidence: tune and weigh on held-out apps, then list from all of them."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from recommender.affinity.matrices import Matrices, to_matrices
from recommender.affinity.products import Array
from recommender.context import LOCATION
from recommender.evaluation.holdout import Holdout
from recommender.evaluation.measures import ndcgs
from recommender.evaluation.requests import occasions, open_shelf, served
from recommender.evidence import Evidence
from recommender.ranking.assembly import assemble
from recommender.ranking.learning import Learned, learn
from recommender.ranking.model import Model
from recommender.ranking.signals import Signals
from recommender.ranking.yardstick import FEWEST, measure, refuse_if_worse

TRIAL_PEOPLE = 1000
FEWEST_OCCASIONS = 300  # by which to tune how far a request's context counts
HEEDS = (1, 0.5, 0.25)


def fit(
    evidence: Evidence,
    progress: Callable[[str], None] = lambda _: None,
    serving: Model | None = None,
) -> Model:
    """Raises `ClearlyWorse` rather than return a model that is, beside the one `serving`."""
    # With more threads, BLAS adds up in an order that depends on their number.
    with threadpool_limits(1):
        data = to_matrices(evidence)
        learned = learn(data, progress)
        if serving:
            progress("Comparing with the model that is serving")
            refuse_if_worse(data, learned.ranker, serving.yardstick())
        progress("Listing each person's candidates")
        signals = Signals(data, learned.ranker.settings)
        return build(signals, learned, np.arange(len(data.users)))


def build(signals: Signals, learned: Learned, listed: Array, *, measured: bool = True) -> Model:
    """A model of all the signals' data, with candidates for the users in `listed`.

    One that is not `measured` has no yardstick for its successor to be held to.
    """
    ranker, split = learned.ranker, learned.split
    yardstick, heeds = np.empty((0, 3), np.int32), dict.fromkeys(("place", "other"), 1.0)
    if len(split.users) >= (FEWEST if measured else FEWEST_OCCASIONS):
        rows = np.sort(np.random.default_rng(0).permutation(len(split.users))[:TRIAL_PEOPLE])
        split = Holdout(split.seen, split.users[rows], split.wanted[rows])
        trial = assemble(learned.signals, ranker, split.users)
        heeds = _heeds(signals.data, trial, split)
        if measured:
            yardstick = measure(trial, split)
    model = assemble(signals, ranker, listed)
    facts = {"validation": learned.validation, "heeds": heeds}
    return Model.load(model.arrays() | {"yardstick": yardstick}, model.meta() | facts)


def _heeds(data: Matrices, trial: Model, split: Holdout) -> dict[str, float]:
    """How far a request's place, and its other contexts, should pull: whatever finds the most."""
    wanted, contexts = occasions(data, split)
    found = {}
    for kind in "place", "other":
        told = [
            {k: v for k, v in c.items() if (k == LOCATION) == (kind == "place")} for c in contexts
        ]

        def quality(heed: float, kind: str = kind, told: list[dict[str, str]] = told) -> float:
            model = Model.load(trial.arrays(), trial.meta() | {"heeds": {kind: heed}})
            return float(ndcgs(served(model, split.users, open_shelf(data), told), wanted).sum())

        found[kind] = max(HEEDS, key=quality) if sum(map(bool, told)) >= FEWEST_OCCASIONS else 1
    return found
