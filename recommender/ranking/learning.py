"""Choosing the settings and fitting both stages, on held-out parts of the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from recommender.affinity.categories import fit_weights
from recommender.affinity.matrices import Matrices
from recommender.affinity.products import Array, row_numbers, values_at
from recommender.evaluation.holdout import MIN_APPS, Holdout, holdouts
from recommender.parallel import in_parallel
from recommender.ranking.blend import MIN_USERS, cohorts, contributions, fit_blend
from recommender.ranking.features import Features
from recommender.ranking.lessons import Lessons
from recommender.ranking.network import fit_network
from recommender.ranking.ranker import KEPT, Ranker, Scorer
from recommender.ranking.signals import Candidates, Settings, Signals
from recommender.ranking.tables import COLD
from recommender.ranking.tuning import Tuning, tune
from recommender.segments.clusters import count_segments

TUNING_LISTS, BLEND_LISTS, NETWORK_LISTS = 1500, 2000, 8000
NETWORK_PEOPLE = 400  # with three apps; with fewer, the blend ranks alone
MEMBERS = 2
_MOST_SPLITS = 4  # for tuning and for the blend


class Learned(NamedTuple):
    ranker: Ranker
    validation: dict[str, Any]
    split: Holdout  # the first, on which to try the ranker out
    signals: Signals  # of that split


def learn(
    data: Matrices, progress: Callable[[str], None], settings: Settings | None = None
) -> Learned:
    """Settings that are given are not tuned."""
    people = int((np.diff(data.owned.indptr) >= MIN_APPS).sum())
    progress("Tuning on held-out apps")
    settings = settings or _settings(data, people)
    progress("Weighing the signals")
    splits = holdouts(data)
    wanted = BLEND_LISTS if people >= MIN_USERS else 0
    first = [*in_parallel(partial(_Split, settings=settings), _until(splits, wanted, _MOST_SPLITS))]
    lessons = Lessons.joined([split.lessons(split.found, split.found.values) for split in first])
    ranker = Ranker(settings, fit_blend(lessons))
    kept = first[0]
    if people < NETWORK_PEOPLE:
        amounts = contributions(lessons.values, lessons.cohorts[lessons.rows], ranker.blend)
        figures = _figures(
            lessons, ndcg=np.sum([*amounts], axis=0), popular_ndcg=lessons.values[-1]
        )
    else:
        progress("Learning to reorder the shortlists")
        more = _until(splits, NETWORK_LISTS - len(lessons.users))
        del lessons
        blend = ranker
        parts = [
            *in_parallel(lambda split: split.shortlisted(blend), _drained(first)),
            *in_parallel(lambda each: _Split(each, settings).shortlisted(blend), more),
        ]
        ranker, figures = _with_network(ranker, parts)
    return Learned(ranker, figures, kept.holdout, kept.signals)


class _Split:
    def __init__(self, holdout: Holdout, settings: Settings) -> None:
        self.holdout = holdout
        self.signals = Signals(holdout.seen, settings)
        self.found = self.signals.candidates(holdout.users)

    def lessons(self, found: Candidates, values: Array) -> Lessons:
        seen, users, wanted = self.holdout.seen, self.holdout.users, self.holdout.wanted
        rows, hits = row_numbers(found.pairs), values_at(wanted, found.pairs) > 0
        return Lessons(rows, hits, values, users, np.diff(wanted.indptr), cohorts(seen)[users])

    def shortlisted(self, ranker: Ranker) -> tuple[Lessons, Array, Array]:
        """The network's lessons, and their scores by the blend and by popularity."""
        found, parts, _ = Scorer(self.signals, ranker).shortlist(self.found)
        values, _ = Features(self.signals).of(found)
        return self.lessons(found, values), parts.sum(axis=1), found.values[-1]


def _settings(data: Matrices, people: int) -> Settings:
    splits = list(_until(holdouts(data), TUNING_LISTS if people >= MIN_USERS else 0, _MOST_SPLITS))
    tuning = tune(splits) if people >= MIN_USERS else Tuning()
    return Settings(tuning, fit_weights(splits[0]), count_segments(data))


def _with_network(
    ranker: Ranker, parts: list[tuple[Lessons, Array, Array]]
) -> tuple[Ranker, dict[str, Any]]:
    """The network is kept if it ranks better for a quarter of the people, whom it has not seen."""
    blended, popular = np.hstack([scores for _, *scores in parts])
    lessons = Lessons.joined([part[0] for part in _drained(parts)])
    checked, instructive = lessons.users % 4 == 0, lessons.instructive()
    scores = {"ndcg": blended, "blend_ndcg": blended, "popular_ndcg": popular}
    if (instructive & ~checked).sum() >= NETWORK_PEOPLE:
        trial = fit_network(lessons, KEPT * blended, np.flatnonzero(instructive & ~checked), 1)
        corrected = KEPT * blended + trial.corrections(lessons.values)
        if lessons.surprise(corrected)[checked].sum() < lessons.surprise(blended)[checked].sum():
            network = fit_network(lessons, KEPT * blended, np.flatnonzero(instructive), MEMBERS)
            ranker, scores["ndcg"] = replace(ranker, network=network), corrected
    return ranker, _figures(lessons, checked, **scores)


def _figures(lessons: Lessons, among: Array | bool = True, **scores: Array) -> dict[str, Any]:
    groups = {"warm": among & (lessons.cohorts != COLD), "cold": among & (lessons.cohorts == COLD)}
    ndcgs = {name: lessons.ndcg(by) for name, by in scores.items()}
    return {
        group: {"users": int(lists.sum())}
        | {name: round(float(each[lists].mean()), 4) for name, each in ndcgs.items()}
        if lists.sum() >= MIN_USERS
        else {"users": 0}
        for group, lists in groups.items()
    }


def _until(splits: Iterator[Holdout], lists: int, most: int | None = None) -> Iterator[Holdout]:
    """At least one split, and then as many as it takes to hold that many lists."""
    for number, split in enumerate(splits, 1):
        yield split
        lists -= len(split.users)
        if lists <= 0 or number == most:
            return


def _drained[T](items: list[T]) -> Iterator[T]:
    """Each item is let go once it has been used, for they are large."""
    while items:
        yield items.pop(0)
