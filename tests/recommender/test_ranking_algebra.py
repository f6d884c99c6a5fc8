"""The sparse and compiled arithmetic, against the same sums done densely."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from recommender.affinity.matrices import to_matrices
from recommender.affinity.products import product_at, top_product
from recommender.evaluation.holdout import holdouts, ndcg
from recommender.ranking.factors import SIZE, factorise
from recommender.ranking.neighbours import regression, walk
from tests.recommender.worlds import town

pytestmark = pytest.mark.parametrize("seed", range(3))


def whole_numbers(rng, *shape):
    return (rng.integers(-1, 4, shape) * (rng.random(shape) < 0.4)).astype(np.float32)


def test_products_keep_the_best_entries_that_enough_terms_support(seed):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, 30, 20), whole_numbers(rng, 20, 40)
    barred = whole_numbers(rng, 30, 40)
    supported = (left @ right) * ((left != 0).astype(int) @ (right != 0) >= 3)
    factors = csr_array(left), csr_array(right)
    at = product_at(*factors, csr_array(barred), support=3)
    np.testing.assert_equal(at.values, supported[barred != 0] + 0)

    expected = supported.clip(min=0) * (barred == 0)
    np.put_along_axis(expected, np.argsort(-expected, kind="stable")[:, 5:], 0, axis=1)
    top = top_product(*factors, 5, support=3, excluded=csr_array(barred))
    np.testing.assert_allclose(top.toarray(), expected)


def test_item_models_follow_their_formulas_on_pairs_of_three_people(seed):
    data = to_matrices(town(seed, per_category=20))
    common = data.user_counts >= 3
    has = (data.owned.toarray() > 0).astype(float)
    pooled = (has.T @ has >= 3) & ~np.eye(len(common), dtype=bool)

    inverse = np.linalg.inv((has * common).T @ (has * common) + 10 * np.eye(len(common)))
    expected = -inverse / inverse.diagonal() * pooled
    np.testing.assert_allclose(regression(data, 10).toarray(), expected, atol=1e-5)

    counts = has.sum(axis=0).clip(min=1)
    steps = (has / counts).T @ (has / has.sum(axis=1, keepdims=True).clip(min=1))
    expected = steps * (counts / counts.max()) ** -0.5 * pooled
    np.testing.assert_allclose(walk(data, 0.5).toarray(), expected, atol=1e-5)


def test_factors_solve_the_weighted_least_squares(seed):
    surplus = whole_numbers(np.random.default_rng(seed), 90, 70).clip(min=0)
    people, apps = factorise(csr_array(surplus), 10)
    exact = [
        np.linalg.solve(
            (people.T * (1 + c)) @ people + 10 * np.eye(SIZE), (1 + c) * (c > 0) @ people
        )
        for c in surplus.T
    ]
    np.testing.assert_allclose(apps, exact, atol=0.01)
    assert np.corrcoef((people @ apps.T).ravel(), surplus.ravel() > 0)[0, 1] > 0.5  # not just zeros


def test_a_split_hides_the_latest_apps_from_every_matrix(seed):
    data = to_matrices(town(seed))
    splits = list(holdouts(data))
    times = csr_array((data.since, data.owned.indices, data.owned.indptr), data.owned.shape)
    for split in splits:
        seen, hidden = split.seen.owned[split.users].toarray() > 0, split.wanted.toarray() > 0
        assert not (hidden & (seen | (split.seen.hidden[split.users].toarray() > 0))).any()
        assert {split.seen.sightings.shape[0], split.seen.contexts["daypart"].uses.shape[0]} == {
            split.seen.owned.nnz
        }
        when = times[split.users].toarray()
        assert (when.min(1, where=hidden, initial=np.inf) >= (when * seen).max(1)).all()
        assert 0 < split.warm.sum() < len(split.users)
    assert splits[0].seen.owned.nnz + splits[0].wanted.nnz == data.owned.nnz


def test_ndcg_is_the_mean_of_discounted_hits_over_the_ideal(seed):
    rng = np.random.default_rng(seed)
    scores, hits = rng.random((20, 30)), rng.random((20, 30)) < 0.3
    wanted = hits.sum(axis=1) + 1  # one answer is not among the candidates
    discounts = 1 / np.log2(np.arange(2, 12))
    expected = [
        discounts @ hit[np.argsort(-score)[:10]] / discounts[:answers].sum()
        for score, hit, answers in zip(scores, hits, wanted, strict=True)
    ]
    found = ndcg(np.arange(20).repeat(30), scores.ravel(), hits.ravel(), wanted)
    assert found == pytest.approx(expected)
