from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from recommender.evaluation.measures import Shop, estimates, mean
from recommender.evaluation.report import TooLittleData, evaluate
from tests.recommender.worlds import town


def test_measures_agree_with_a_table_worked_on_paper():
    """The first person is shown apps 0, 1 and 2, and wants 1 and 3. The second gets no list."""
    lists = csr_array(np.float32([[10, 9, 8, 0], [0, 0, 0, 0]]))
    wanted = csr_array(np.float32([[0, 1, 0, 1], [1, 0, 0, 0]]))
    labels = csr_array(np.float32([[1, 0], [1, 0], [0, 1], [0, 1]]))
    found = estimates(lists, wanted, Shop(np.ones(4, bool), np.array([1, 0, 0, 1], bool), labels))
    second = 1 / np.log2(3)
    assert {name: figure.value for name, figure in found.items()} == pytest.approx(
        {
            "ndcg": second / (1 + second) / 2,
            "recall": 1 / 4,
            "coverage": 3 / 4,
            "diversity": 2 / 45 / 2,
            "risky": 1 / 6,
        },
        abs=5e-4,
    )


def test_an_interval_holds_the_true_mean_nineteen_times_in_twenty():
    samples = np.random.default_rng(0).beta(1, 4, (1000, 100))
    assert np.mean([low < 0.2 < high for _, low, high in map(mean, samples)]) == pytest.approx(
        0.95, abs=0.02
    )


def gate(evidence, blocked=()):
    barred = pl.col("id").is_in(blocked)
    return evidence.apps.select("id", allowed=~barred, risk=0.0, risky=barred)


@pytest.fixture(scope="module")
def report():
    """Places tell a person's kind. Contacts, shuffled, tell nothing."""
    whole = town(0, people=200)
    strangers = whole.calls["contact"].sample(fraction=1, shuffle=True, seed=0)
    evidence = replace(whole, calls=whole.calls.with_columns(strangers).unique(["user", "contact"]))
    found = evaluate(evidence, gate(evidence, ["games01"]), lambda _: None)
    return {part: pl.DataFrame(rows) for part, rows in found.items()}


def figure(rows, name, **where):
    return rows.filter(**where)[name].item()


def test_vouch_beats_popularity_and_a_method_without_a_list_scores_zero(report):
    rows = report["comparison"]
    for group in "warm", "cold":
        ours, popular = (figure(rows, "ndcg", group=group, method=m) for m in ("Vouch", "popular"))
        assert ours["low"] > popular["high"]
    assert figure(rows, "ndcg", group="cold", method="EASE")["high"] == 0
    assert figure(rows, "ndcg", group="warm", method="EASE")["low"] > 0


def test_the_lead_is_over_the_best_baseline_and_says_no_more_than_its_interval(report):
    for row in report["leads"].to_dicts():
        ndcgs = report["comparison"].filter(group=row["group"])["ndcg"].struct["value"]
        assert row["lead"]["value"] == pytest.approx(ndcgs[0] - ndcgs[1:].max(), abs=0.002)
        assert (row["verdict"] == "level") == (row["lead"]["low"] <= 0 <= row["lead"]["high"])


def test_only_the_baselines_are_exposed_to_a_blocked_app(report):
    rows = report["comparison"].filter(group="warm")
    assert figure(rows, "risky", method="Vouch")["high"] == 0
    assert figure(rows, "risky", method="EASE")["value"] > 0


def test_gains_tell_useful_evidence_from_noise(report):
    rows = report["gains"].filter(group="cold")
    assert figure(rows, "gain", evidence="places")["low"] > 0.1
    assert figure(rows, "gain", evidence="contacts")["low"] < 0


def test_quality_grows_with_the_data(report):
    rows = report["growth"].filter(group="warm", method="Vouch")
    assert rows["pairs"].is_sorted()
    assert rows["ndcg"][0]["value"] < rows["ndcg"][-1]["value"]
    assert rows["ndcg"][-1] == figure(report["comparison"], "ndcg", group="warm", method="Vouch")


def test_too_few_people_are_refused_with_the_number_needed():
    with pytest.raises(TooLittleData, match="it takes 20"):
        evaluate(small := town(0, people=18), gate(small), lambda _: None)
