"""The maximum-entropy classifier: experts on each view of an app, and a judge of their scores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from recommender.classification.examples import Examples
from recommender.classification.experts import experts_for
from recommender.classification.features import BATCH
from recommender.classification.judge import Judge
from recommender.classification.learners import held_out_count
from recommender.classification.taxonomy import Taxonomy
from recommender.classification.tokens import with_usage_tokens
from recommender.classification.views import Depth, Viewer
from recommender.text.meanings import Embed, Floats
from recommender.text.prose import has_text

_RESULT = pl.Schema({"app": pl.String, "category": pl.String, "confidence": pl.Float64})
_SEGMENTS = pl.Schema({"user": pl.String, "segment": pl.String})
_TEXTS = pl.List(pl.String)
_THREADS = 2  # each holds the weights of an expert twice over


def classify(
    apps: pl.DataFrame,
    contexts: pl.DataFrame,
    *,
    segments: pl.DataFrame | None = None,
    embed: Embed | None = None,
    taxonomy: Taxonomy | None = None,
) -> pl.DataFrame:
    """(app, category, confidence) for apps without a category, ordered by id.

    Takes apps(id, name, description, snippets, categories, permissions), contexts(user, app, key,
    value, count) and segments(user, segment). Where the categories come from a taxonomy, an app
    that fits none has no row.
    """
    apps = apps.with_columns(pl.col("categories", "permissions").cast(_TEXTS)).sort("id")
    apps = apps.with_columns(category=pl.col("categories").list.first()).with_row_index("number")
    if not apps["category"].has_nulls():
        return _RESULT.to_frame()
    apps = with_usage_tokens(apps, contexts, _SEGMENTS.to_frame() if segments is None else segments)
    unlabelled = apps.filter(pl.col("category").is_null())
    if not unlabelled.select(has_text().any()).item():  # the others' text could decide nothing
        apps = apps.with_columns(pl.when(False).then(pl.col("name", "snippets", "description")))
        embed = None
    with threadpool_limits(1, "blas"):
        model = _Model(apps, Examples.of(apps, taxonomy), embed)
        answers = pl.concat(model.predict(batch) for batch in unlabelled.iter_slices(BATCH))
    return answers.drop_nulls("category").sort("app")


class _Model:
    def __init__(self, apps: pl.DataFrame, examples: Examples, embed: Embed | None) -> None:
        self._examples = examples
        self._viewer = Viewer(apps, examples, embed)
        views = self._viewer.views(examples.apps)
        self._experts = experts_for(views, examples)
        self._scorers = _together(lambda e: e.learn(views[e.view], examples), self._experts)
        self._held_depths = views.depths[: held_out_count(examples)]
        self._judges: dict[Depth, Judge] = {}

    def predict(self, apps: pl.DataFrame) -> pl.DataFrame:
        views = self._viewer.views(apps)
        scores = _together(lambda e, s: s.score(views[e.view]), self._experts, self._scorers)
        answers = []
        for depth in map(Depth, np.unique(views.depths)):
            rows = np.flatnonzero(views.depths == depth)
            decided = self._judge(depth).decide(self._opinions(scores, rows, depth))
            answers.append(decided.with_columns(app=apps["id"][rows]))
        return pl.concat(answers).select(_RESULT.names())

    def _judge(self, depth: Depth) -> Judge:
        """Each depth has its own, since usage counts for more where there is no text beside it."""
        if depth not in self._judges:
            examples = self._examples
            rows = np.flatnonzero(self._held_depths >= depth)
            scores = self._opinions([scorer.held_out for scorer in self._scorers], rows, depth)
            trust = [0.0 if examples.described else 1.0] + [
                expert.first_weight(examples, depth)
                for expert, scorer in zip(self._experts, self._scorers, strict=True)
                if expert.needs <= depth
                for _ in range(scorer.held_out.shape[2])
            ]
            self._judges[depth] = Judge(examples, scores, examples.labels[rows], np.array(trust))
        return self._judges[depth]

    def _opinions(self, scores: list[Floats], rows: NDArray[np.intp], depth: Depth) -> Floats:
        """The log prior, and the scores of the experts that this depth allows."""
        prior = np.tile(np.log(self._examples.prior)[:, None], (len(rows), 1, 1))
        heard = [s[rows] for e, s in zip(self._experts, scores, strict=True) if e.needs <= depth]
        return np.concatenate([prior, *heard], axis=2)


def _together[T](work: Callable[..., T], *arguments: Iterable[object]) -> list[T]:
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, *arguments))
