"""The second stage, alone and in a town large enough to train it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from recommender.ranking.lessons import Lessons
from recommender.ranking.network import fit_network
from recommender.ranking.training import fit
from tests.recommender.worlds import listed, shuffled, town


@pytest.fixture(scope="module")
def taught():
    """The second feature says which way the first counts, as no sum of curves could."""
    rng, lists, size = np.random.default_rng(0), 3000, 8
    values = rng.random((3, lists * size), np.float32)
    values[1] = rng.integers(0, 2, lists).repeat(size)
    fit_of = np.where(values[1], values[0], -values[0]).reshape(lists, size)
    hits = (fit_of == fit_of.max(axis=1, keepdims=True)).ravel()
    ones = np.ones(lists, int)
    lessons = Lessons(np.arange(lists).repeat(size), hits, values, np.arange(lists), ones, ones)
    return lessons, fit_network(lessons, np.zeros(len(hits), np.float32), np.arange(2500), 2)


def test_it_learns_how_features_act_together(taught):
    lessons, network = taught
    assert lessons.ndcg(network.corrections(lessons.values))[2500:].mean() > 0.9
    assert lessons.ndcg(lessons.values[0]).mean() < 0.7


def test_contributions_add_up_and_a_silent_group_gets_nothing(taught):
    lessons, network = taught
    parts = network.contributions(lessons.values, np.arange(3))
    np.testing.assert_allclose(parts.sum(axis=1), network.corrections(lessons.values), atol=1e-3)
    silent = lessons.values[1] == 0
    assert not parts[silent, 1].any()
    assert parts[~silent, 1].any()


@pytest.fixture(scope="module")
def evidence():
    """Light users take the hits of their category, and heavy users avoid them."""
    whole = town(0, people=480)
    heavy = pl.len().over("user") > 12
    usage = whole.usage.filter(~(heavy & pl.col("app").str.contains("0[01]$")))
    pairs = usage.select("user", "app")
    return replace(whole, usage=usage, installs=whole.installs.clear(), hidden=pairs)


@pytest.fixture(scope="module")
def model(evidence):
    return fit(evidence)


def test_it_is_used_where_it_helps_and_not_on_thin_data(model):
    figures = model.meta()["validation"]["warm"]
    assert model.meta()["network"]
    assert figures["ndcg"] > figures["blend_ndcg"] > figures["popular_ndcg"]
    assert not fit(town(0, people=60)).meta()["network"]


def test_its_scores_are_explained_and_keep_the_rule_of_three(evidence, model):
    holders = {app: {*users} for app, users in evidence.usage.group_by("app").agg("user").rows()}
    calls = evidence.calls.select("user", "contact").rows()

    def contacts(people):
        return {b for pair in calls for a, b in (pair, pair[::-1]) if a in people}

    spoke = set()
    for number in range(0, 480, 23):
        user = f"person{number}"
        circle = contacts({user}) | contacts(contacts({user}))
        neighbours = {f"person{other}" for other in range(number % 6, 480, 6)}
        for item in listed(model, user, 150):
            assert sum(item.contributions.values()) == pytest.approx(item.score, abs=1e-9)
            for name, pool in ("contacts", circle), ("places", neighbours):
                backed = len(holders.get(item.app, set()) & pool) >= 3
                assert backed or not item.contributions[name]
                spoke.add((name, backed))
            said = "Used in your circle of contacts" in item.reasons
            assert item.contributions["contacts"] > 0 or not said
    assert len(spoke) == 4


def test_neither_row_order_nor_threads_change_it(evidence, model):
    np.testing.assert_equal(fit(shuffled(evidence, 1)).arrays(), model.arrays())
