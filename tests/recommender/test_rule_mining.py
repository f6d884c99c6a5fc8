from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from recommender.rules.associations import associations
from recommender.rules.errors import RuleError
from recommender.rules.mining import MiningLimitError, mine
from recommender.rules.tables.table import encode


def brute_force(items, attributes, labels, support, confidence, longest, unconditional, **given):
    """The definition, in exact arithmetic: (items, class) -> (confidence, hits, cases)."""
    counts = given.get("counts", np.ones(len(labels), int))
    quarters = (4 * counts * given.get("weights", 1)).astype(int)
    prior = (4 * given.get("prior", np.zeros(labels.max() + 1))).astype(int)
    rules = {}
    for length in range(0 if unconditional else 1, longest + 1):
        for chosen in combinations(range(len(attributes)), length):
            if len({attributes[item] for item in chosen}) < length:
                continue
            covered = items[:, chosen].all(axis=1)
            for label in set(labels[covered].tolist()):
                hit = covered & (labels == label)
                hits, weight = int(counts[hit].sum()), int(quarters[covered].sum() + prior.sum())
                share = Fraction(int(quarters[hit].sum() + prior[label]), weight or 1)
                cases = int(counts[covered].sum())
                reach = cases if given["support_of"] == "cases" else hits
                if hits and reach >= support * int(counts.sum()) and share >= confidence:
                    rules[chosen, label] = share, hits, cases
    return {
        (chosen, label): figures
        for (chosen, label), figures in rules.items()
        if not any((s, label) in rules for n in range(len(chosen)) for s in combinations(chosen, n))
    }


@pytest.mark.parametrize("seed", range(6))
def test_mining_agrees_with_brute_force(seed):
    random, longer = np.random.default_rng(seed), 0
    for _ in range(50):
        rows, width = random.choice([1, 5, 20, 64, 65, 128, 200]), random.integers(1, 10)
        items = random.random((rows, width)) < random.choice([0.3, 0.5, 0.8, 1], width)
        attributes = random.integers(0, 12, width)
        labels = random.integers(0, random.integers(1, 4), rows)
        if random.random() < 0.6:  # a parity, which only long rules can tell
            items[:, :4] = random.random(items[:, :4].shape) < 0.5
            labels = items[:, : random.integers(2, 5)].sum(axis=1) % 2
        labels *= random.choice([1, 70])
        extras = {
            "counts": random.integers(0, 4, rows),
            "weights": random.integers(0, 5, rows) / 4,
            "prior": random.integers(0, 3, labels.max() + 2) / 4 * (labels.max() < 5),
        }
        given = {name: value for name, value in extras.items() if random.random() < 0.4}
        given |= {"longest": random.choice([1, 2, 4, 5]), "unconditional": random.random() < 0.3}
        given["support_of"] = random.choice(["hits", "cases"])
        support = Fraction(int(random.choice([1, 2, 5, 7, 20])), 100)
        confidence = Fraction(int(random.integers(5, 11)), 10)

        expected = brute_force(items, attributes, labels, support, confidence, **given)
        mined = mine(
            items, attributes, labels, support=float(support), confidence=float(confidence), **given
        )

        assert sorted((rule.items, rule.label) for rule in mined) == sorted(expected)
        ranks = []
        for rule in mined:
            share, hits, cases = expected[rule.items, rule.label]
            assert (rule.confidence, rule.hits, rule.cases) == (float(share), hits, cases)
            ranks.append((-share, -hits, len(rule.items)))
        assert ranks == sorted(ranks)
        assert bool(mined.why) == (not expected)
        longer += sum(mined.lengths > 2)
    assert longer


def one_item(covered, hits, rows=100, **options):
    items, labels = np.arange(rows)[:, None] < covered, np.arange(rows) < hits
    return mine(items, [0], labels, longest=1, **options)


def test_a_count_or_confidence_exactly_at_the_threshold_passes():
    assert len(one_item(7, 7, support=0.07, confidence=1)) == 1
    assert len(one_item(6, 6, support=0.07, confidence=1)) == 0
    assert len(one_item(5, 4, support=0.04, confidence=0.8)) == 1
    assert len(one_item(35, 28, support=0.1, confidence=0.8, weights=np.full(100, 0.1))) == 1


@pytest.mark.parametrize("support", [0, -1, 5, 500, float("nan")])
def test_a_support_that_is_no_share_is_refused_with_advice(support):
    with pytest.raises(RuleError, match=r"5% is 0\.05"):
        one_item(5, 5, support=support, confidence=0.8)


def test_an_empty_result_says_what_would_find_a_rule():
    assert "has 2: lower the support to 0.0666." in one_item(2, 2, 30, support=1, confidence=1).why
    assert "The best has 0.666:" in one_item(30, 20, support=0.1, confidence=0.8).why


def test_mining_that_would_explode_stops_at_the_stated_limit():
    random = np.random.default_rng(0)
    noise = random.random((200, 60)) < 0.5, range(60), random.integers(0, 2, 200)
    options = {"support": 0.005, "confidence": 1, "longest": 9}
    with pytest.raises(MiningLimitError, match=r"5,000 rules\. Raise the support"):
        mine(*noise, limit=5000, **options)
    with pytest.raises(MiningLimitError, match="50,000 candidates"):
        mine(*noise, candidates=50_000, **options)


def test_a_table_is_mined_by_its_categories_ranges_and_unknowns():
    frame = pl.DataFrame(
        {
            "id": [f"n{n}" for n in range(12)],
            "x": [*range(10), None, None],
            "y": [*"aabbbbbbbbcc"],
        }
    )
    rules, _ = associations(encode(frame), "y", support=0.15, confidence=1, longest=2)
    assert {str(rule) for rule in rules} == {
        "IF x is unknown THEN y is c",
        "IF x <= 1 THEN y is a",
        *(f"IF {low} < x <= {low + 2} THEN y is b" for low in (1, 3, 5)),
        "IF x > 7 THEN y is b",
    }
    frame = pl.DataFrame({"x": [*"ppppqqq"], "y": [*"aabbaaa"]})
    assert (
        "The best has 3" in associations(encode(frame), "y", support=1, confidence=1, longest=1)[1]
    )
