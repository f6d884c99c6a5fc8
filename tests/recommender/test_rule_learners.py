"""The methods, on tables small enough to work on paper and on generated ones."""

from functools import partial
from itertools import product

import numpy as np
import polars as pl
import pytest

from recommender.rules.mining import MiningLimitError
from recommender.rules.tables import association
from recommender.rules.tables.association import Association
from recommender.rules.tables.auto import Auto
from recommender.rules.tables.ensembles import Bagging, Collaborative, RandomTrees
from recommender.rules.tables.generators import C45, ID3, Part, Prism, Ripper


def table(text):
    frame = pl.read_csv("\n".join(text.split()).encode(), null_values="?")
    return frame[:, :-1], frame[:, -1]


def lines(fitted):
    return str(fitted.rules_).splitlines()


def grid(**values):
    return pl.DataFrame(list(product(*values.values())), schema=list(values), orient="row")


def noisy(rows, seed):
    """The class is yes where x > 6 and the colour is red, but for 12% of the rows."""
    rng = np.random.default_rng(seed)
    X = pl.DataFrame(
        {
            "x": rng.uniform(0, 10, rows).round(1),
            "colour": rng.choice(["red", "blue"], rows),
            "noise": rng.normal(size=rows).round(1),
            "junk": rng.choice(list("abc"), rows),
        }
    )
    truth = ((X["x"] > 6) & (X["colour"] == "red")).to_numpy()
    return X, truth ^ (rng.random(rows) < 0.12), truth


CALLS = table("""
    caller,busy,outcome
    boss,no,answer boss,yes,answer boss,yes,answer
    friend,no,answer friend,no,answer friend,yes,reject friend,yes,reject
    stranger,no,reject stranger,no,reject stranger,yes,reject
""")


def test_id3_splits_by_gain_and_makes_a_rule_of_each_leaf():
    # The caller gains 0.6 bits a row, and being busy 0.03.
    assert sorted(lines(ID3(pruning="none").fit(*CALLS))[:-1]) == [
        "IF caller is boss THEN outcome is answer",
        "IF caller is friend AND busy is no THEN outcome is answer",
        "IF caller is friend AND busy is yes THEN outcome is reject",
        "IF caller is stranger THEN outcome is reject",
    ]


def test_a_rules_confidence_counts_one_imaginary_case():
    rules = ID3(pruning="none").fit(*CALLS).rules_.rules
    boss = next(rule for rule in rules if "boss" in str(rule))
    assert (boss.hits, boss.cases, boss.support, boss.confidence) == (3, 3, 0.3, 3.5 / 4)


def test_gain_ratio_prefers_the_attribute_with_fewer_values():
    # Both gain 1 bit, but the day takes 2 bits to state and the door 1.
    X, y = table("day,door,y " + "mo,open,a tu,open,a we,shut,b th,shut,b " * 2)
    assert C45(pruning="none").fit(X, y).rules_.needs == {"door": "category"}


def test_a_threshold_is_a_short_number_midway_between_the_classes():
    X, y = table("x,y 1.01,a 1.57,a 2.03,a 3.99,b 4.5,b 9,b 9,b")
    assert lines(C45().fit(X, y)) == ["IF x <= 3 THEN y is a", "IF always THEN y is b"]


def test_a_threshold_is_exact_among_thousands_of_values():
    x = np.arange(5000.0)[:, None]
    assert lines(C45().fit(x, x[:, 0] > 1234))[0] == "IF x0 <= 1234.5 THEN class is false"


@pytest.mark.parametrize("method", [ID3, C45, Part, Prism, Ripper, Association])
@pytest.mark.parametrize("side", ["low", "high", "neither"])
def test_unknown_numbers_go_with_the_class_that_has_them(method, side):
    X = pl.DataFrame({"x": [1, 2, 8, 9, None] * 12})
    y = ["low", "low", "high", "high", side] * 12
    assert method().fit(X, y).predict(X).tolist() == y


def test_being_unknown_can_be_the_whole_condition():
    X, y = table("x,y " + "1,a 2,a 3,a ?,b " * 4)
    assert lines(Ripper().fit(X, y))[0] == "IF x is unknown THEN y is b"


def test_grouped_categories_share_a_rule():
    X = pl.DataFrame({"day": ["mo", "tu", "we", "th", "fr", "sa", "su"] * 5})
    fitted = C45(grouped=True).fit(X, X["day"].str.starts_with("s").alias("off"))
    assert lines(fitted) == [
        "IF day is one of (sa, su) THEN off is true",
        "IF always THEN off is false",
    ]


def test_prism_finds_rules_that_share_no_attribute_which_a_tree_cannot():
    X = grid(a="123", b="123", c="123", d="123")
    y = ((X["a"] == "1") & (X["b"] == "1")) | ((X["c"] == "1") & (X["d"] == "1"))

    def positive(method):
        rules = method(pruning="none").fit(X, y).rules_.rules
        return sorted(sorted(map(str, r.conditions)) for r in rules if r.value == "true")

    assert positive(Prism) == [["a is 1", "b is 1"], ["c is 1", "d is 1"]]
    assert len(positive(ID3)) > 2


def test_prism_gives_a_clash_to_the_commoner_class():
    X, y = table("k,y a,p a,p a,q b,q b,q")
    fitted = Prism(pruning="none").fit(X, y)
    assert [(str(r), r.hits, r.cases) for r in fitted.rules_.rules] == [
        ("IF k is b THEN y is q", 2, 2),
        ("IF k is a THEN y is p", 2, 3),
    ]


@pytest.mark.parametrize("method", [ID3, C45, Part, Prism, Auto])
def test_exclusive_or_is_learned_though_no_single_test_gains(method):
    X = pl.concat([grid(a="01", b="01")] * 10)
    assert method(pruning="post").fit(X, X["a"] != X["b"]).score(X, X["a"] != X["b"]) == 1


@pytest.mark.parametrize("method", [ID3, C45, Part, Prism, Ripper])
def test_each_kind_of_pruning_gives_fewer_and_truer_rules_under_noise(method):
    X, y, _ = noisy(400, 0)
    fresh, _, truth = noisy(1000, 1)
    whole = method(pruning="none").fit(X, y)
    for pruning in ("pre", "post", "both"):
        pruned = method(pruning=pruning, penalty=1).fit(X, y)
        assert pruned.rules_.size < whole.rules_.size / 2
        assert pruned.score(fresh, truth) > max(0.95, whole.score(fresh, truth))


def test_pruning_drops_a_condition_that_the_tree_needed_only_to_get_there():
    X = pl.concat([grid(a="123", b="123", c="123", d="123")] * 3)
    y = ((X["a"] == "1") & (X["b"] == "1")) | ((X["c"] == "1") & (X["d"] == "1"))
    rules = ID3(pruning="post").fit(X, y).rules_.rules
    assert sorted(sorted(map(str, r.conditions)) for r in rules) == [
        ["a is 1", "b is 1"],
        ["c is 1", "d is 1"],
    ]


def test_limits_on_rules_and_conditions_hold():
    X, y, _ = noisy(200, 0)
    for method in (ID3, Part, Prism, Ripper):
        rules = method(pruning="none", max_rules=3, max_conditions=2).fit(X, y).rules_.rules
        assert 0 < len(rules) <= 3
        assert max(len(rule.conditions) for rule in rules) <= 2


def test_association_rules_have_the_support_and_confidence_asked_for():
    X, y, _ = noisy(400, 0)
    fitted = Association(support=0.1, confidence=0.8, pruning="none").fit(X, y)
    for rule in fitted.rules_.rules:
        covered = np.array([rule.fires(row) for row in X.to_dicts()])
        hits = (y[covered] == (rule.value == "true")).sum()
        assert (rule.hits, rule.cases) == (hits, covered.sum())
        assert hits >= max(40, 0.8 * covered.sum())
    assert fitted.rules_.needs == {"x": "number", "colour": "category"}


def test_no_association_rule_says_why():
    assert "lower the support to 0.4" in Association(support=0.9).fit(*table(
        "k,y a,p a,p b,q b,q c,q")).why_  # fmt: skip


def test_mining_past_its_limit_is_refused_only_if_the_length_was_asked_for(monkeypatch):
    monkeypatch.setattr(association, "mine", partial(association.mine, limit=4))
    X = grid(a="123", b="123", c="123")
    y = X["a"] == X["b"]
    assert Association(confidence=0.9, pruning="none").fit(X, y).why_
    with pytest.raises(MiningLimitError):
        Association(confidence=0.9, max_conditions=2).fit(X, y)


def test_a_fuzzy_edge_is_as_wide_as_the_classes_overlap():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, (2000, 1))

    def blur(overlap):
        y = x[:, 0] + rng.uniform(-overlap, overlap, len(x)) > 60
        fitted = C45(logic="fuzzy", max_conditions=1).fit(x, y)
        return fitted, fitted.rules_.rules[0].conditions[0].low_blur

    assert blur(0)[1] < 2
    fitted, width = blur(20)
    assert 10 <= width <= 30
    assert (np.diff(fitted.predict_proba([[45], [55], [65], [75]])[:, 1]) > 0).all()


@pytest.mark.parametrize("method", [Bagging, RandomTrees, Collaborative])
def test_a_committee_beats_one_tree_on_a_slanted_boundary(method):
    X, fresh = np.random.default_rng(0).normal(size=(2, 300, 4))
    y, truth = X.sum(axis=1) > 0, fresh.sum(axis=1) > 0
    committee = method(n_estimators=12).fit(X, y)
    assert len({str(member) for member in committee.rules_.members}) == 12
    assert committee.score(fresh, truth) > C45().fit(X, y).score(fresh, truth) + 0.02


def test_collaboration_drops_the_rules_that_fail_out_of_bag():
    X, y, _ = noisy(300, 0)
    options = {"pruning": "none", "n_estimators": 2}
    judged = Collaborative(estimators=[ID3()], **options).fit(X, y).rules_
    unjudged = Bagging(estimator=ID3(), **options).fit(X, y).rules_
    assert judged.size < unjudged.size
    assert {r.conditions for r in judged.rules} < {r.conditions for r in unjudged.rules}


def test_the_default_recovers_a_planted_rule_from_noise():
    X, y, _ = noisy(400, 0)
    fitted = Auto().fit(X, y)
    assert fitted.rules_.size <= 3
    assert fitted.score(*noisy(1000, 1)[::2]) > 0.98
    assert fitted.chosen_.fit(X, y).rules_ == fitted.rules_


def test_the_default_learns_nothing_from_pure_noise_and_says_so():
    X, *_ = noisy(200, 0)
    fitted = Auto().fit(X, np.random.default_rng(5).random(200) < 0.3)
    assert (fitted.rules_.size, fitted.why_[:7]) == (1, "No rule")
