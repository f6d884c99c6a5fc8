"""What holds for every method: scikit-learn's contract, order, odd tables and bad input."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from recommender.rules.errors import RuleError
from recommender.rules.tables.auto import Auto
from recommender.rules.tables.ensembles import Bagging, Collaborative
from recommender.rules.tables.generators import C45, ID3, Prism
from recommender.rules.tables.methods import METHODS, learner
from recommender.rules.tables.table import encode
from recommender.rules.tables.validation import assign_folds, cross_validate

every_method = pytest.mark.parametrize("method", METHODS)
SINGLE = ["id3", "c45", "part", "prism", "ripper", "association"]


def quick(method, **parameters):
    few = 2 if "n_estimators" in learner(method).get_params() else None
    return learner(method, n_estimators=few, **parameters)


def generated(seed, rows=60):
    """Numbers and categories with gaps, and three classes that partly follow them."""
    rng = np.random.default_rng(seed)
    size, count = rng.normal(size=rows).round(2), rng.integers(4, size=rows)
    kind, flag = rng.choice(list("abcd"), rows), rng.random(rows) < 0.5
    y = np.where(size > 0.5, "big", np.where((kind < "c") & (count > 0), "early", "late"))
    y[rng.random(rows) < 0.1] = "late"
    X = pl.DataFrame({"size": size, "count": count, "kind": kind, "flag": flag})
    return pl.DataFrame([c.scatter(rng.integers(rows, size=4), None) for c in X]), y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@every_method
def test_scikit_learns_interface_checks_pass(method):
    # The rest exercise only what all methods share, so one method stands for them.
    check_estimator(quick(method), legacy=method == "c45")


def test_learners_work_in_pipelines_and_searches():
    X, y = generated(0, 120)
    frame = pd.DataFrame(X.to_dict(as_series=False))
    search = GridSearchCV(
        Bagging(estimator=C45(), n_estimators=2), {"estimator__min_cases": [2, 99]}, cv=2
    )
    assert search.fit(frame, y).best_params_ == {"estimator__min_cases": 2}
    pipeline = make_pipeline(SimpleImputer(), Prism())
    assert (
        cross_val_score(pipeline, X.select("size"), y == "big", cv=2, scoring="roc_auc").min() > 0.8
    )


@every_method
def test_the_order_of_rows_and_columns_changes_nothing(method):
    X, y = generated(1)
    order = np.random.default_rng(0).permutation(len(y))
    first = quick(method, logic="fuzzy").fit(X, y)
    second = pickle.loads(pickle.dumps(quick(method, logic="fuzzy").fit(X[order, ::-1], y[order])))
    assert first.rules_.rules
    assert first.rules_ == second.rules_
    assert (first.predict_proba(X) == second.predict_proba(X)).all()


def test_the_order_of_unnamed_columns_changes_nothing():
    X, y = generated(1)
    cells = np.array(X.rows(), dtype=object)
    fitted = [Prism(pruning="none").fit(c, y).predict_proba(c) for c in (cells, cells[:, ::-1])]
    assert (fitted[0] == fitted[1]).all()


def test_the_seed_decides_the_samples():
    first, second = (quick("bagging", random_state=seed).fit(*generated(0)) for seed in (0, 1))
    assert first.rules_ != second.rules_


@pytest.mark.parametrize("pruning", ["none", "pre", "post", "both"])
@pytest.mark.parametrize("method", SINGLE)
def test_rules_as_written_decide_as_the_learner_does_and_have_the_evidence_they_claim(
    method, pruning
):
    for seed in range(2):
        X, y = generated(seed)
        fitted = learner(method, pruning=pruning).fit(X, y)
        rules = [*fitted.rules_.rules, fitted.rules_.default]
        for data in (generated(seed + 9)[0].with_columns(pl.col("kind").replace("a", "new")), X):
            first = np.array(
                [[r.fires(facts(row)) for r in rules].index(True) for row in data.to_dicts()]
            )
            assert fitted.predict(data).tolist() == [rules[i].value for i in first]
        for i, rule in enumerate(rules if method != "association" else ()):
            assert (rule.cases, rule.hits) == (
                (first == i).sum(),
                (y[first == i] == rule.value).sum(),
            )


def facts(row):
    return {name: str(v).lower() if isinstance(v, bool) else v for name, v in row.items()}


@pytest.mark.parametrize("method", ["id3", "prism", "ripper"])
def test_unpruned_rules_fit_rows_that_do_not_clash(method):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = pl.DataFrame({"x": rng.permutation(30) / 2, "k": rng.choice(list("abc"), 30)})
        y = rng.integers(3, size=30)
        assert learner(method, pruning="none").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("method", SINGLE)
def test_the_logics_differ_in_how_sure_they_are(method):
    X, y = generated(2, 100)
    near = X.with_columns(size=np.linspace(0.4, 0.6, 100))
    sharp, shared, fuzzy = (
        learner(method, logic=logic).fit(X, y).predict_proba(near)
        for logic in ("deterministic", "probabilistic", "fuzzy")
    )
    assert (sharp == np.eye(3)[shared.argmax(axis=1)]).all()
    assert 0 < shared.min() < shared.max() < 1
    assert fuzzy.sum(axis=1) == pytest.approx(1)
    assert len(np.unique(fuzzy, axis=0)) > len(np.unique(shared, axis=0))


@every_method
@pytest.mark.parametrize(
    ("columns", "y", "why"),
    [
        ({"x": [1]}, "a", "nothing to tell apart"),
        ({"x": [1] * 40, "k": ["k"] * 40}, "ab" * 20, "No "),
        ({"id": list(map(str, range(40))), "empty": [None] * 40}, "ab" * 20, "empty or an id"),
    ],
)
def test_a_table_with_nothing_to_learn_gives_the_default_and_says_why(method, columns, y, why):
    fitted = quick(method, logic="fuzzy").fit(X := pl.DataFrame(columns), list(y))
    assert set(fitted.predict(X)) == {"a"}
    assert why in fitted.why_


def test_an_id_is_not_learned_from_nor_needed_later():
    X, y = generated(0)
    fitted = ID3(pruning="none").fit(
        X.with_columns(id=pl.Series([f"{c}{i}" for i, c in enumerate(y)])), y
    )
    assert fitted.ignored_ == ["id"]
    assert (fitted.predict(X) == ID3(pruning="none").fit(X, y).predict(X)).all()


def test_the_commonest_of_a_thousand_categories_are_still_learned():
    towns = pl.Series("town", [f"t{i // 2}" for i in range(2000)] + ["zurich"] * 50)
    fitted = C45(grouped=True).fit(towns.to_frame(), towns == "zurich")
    assert str(fitted.rules_.rules[0]) == "IF town is zurich THEN town is true"


@pytest.mark.parametrize(
    "pair", [(-1e308, 1e308), (1.0, np.nextafter(1, 2)), (0, 5e-324), (1e15, 1e15 + 1)]
)
def test_extreme_numbers_are_told_apart(pair):
    X, y = np.array(pair * 10)[:, None], [0, 1] * 10
    assert C45(logic="fuzzy").fit(X, y).score(X, y) == 1


def test_a_frame_is_read_by_name_after_fitting_an_encoded_table():
    X, y = generated(0)
    assert (C45().fit(encode(X), y).predict(X[:, ::-1]) == C45().fit(X, y).predict(X)).all()


def test_an_array_is_read_in_the_order_of_the_frame_that_was_fitted():
    X, y = generated(0)
    fitted = C45().fit(X, y)
    with pytest.warns(UserWarning, match="feature names"):
        assert (fitted.predict(X.rows()) == fitted.predict(X[:, ::-1])).all()


@pytest.mark.parametrize(
    ("method", "parameters", "advice"),
    [
        ("association", {"support": 5}, "at most 1, such as 0.01"),
        ("association", {"support": 0}, "above 0"),
        ("association", {"confidence": float("nan")}, "0.8 for 80%"),
        ("c45", {"pruning": "hard"}, "one of none, pre, post, both"),
        ("c45", {"min_cases": 1.5}, "a whole number"),
        ("c45", {"support": 0.1}, "choose association"),
        ("auto", {"logic": "crisp"}, "fuzzy"),
        ("bagging", {"n_estimators": 0}, "from 1 to"),
        ("cart", {}, "Choose one of auto, id3"),
    ],
)
def test_a_bad_parameter_is_refused_with_advice(method, parameters, advice):
    with pytest.raises(RuleError, match=advice):
        learner(method, **parameters)


@pytest.mark.parametrize(
    "bad",
    [C45(penalty=None), Bagging(estimator=Auto()), Collaborative(estimators=[C45(min_cases=0)])],
)
def test_fitting_checks_parameters_too(bad):
    with pytest.raises(RuleError, match=r"must be|cannot be a member"):
        bad.fit(*generated(0))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", None, "b"], "Row 2 has no class"),
        ([0.5, 1, 2], "continuous"),
        (["a", "b"], "3 rows, but 2"),
        (list(range(300)), "limit is 256"),
    ],
)
def test_a_bad_target_is_refused(y, message):
    with pytest.raises(RuleError, match=message):
        C45().fit(pl.DataFrame({"x": range(max(3, len(y)))}), y)


def test_a_gap_in_a_target_series_is_refused():
    for y in (
        pd.Series(["a", pd.NA], dtype="string"),
        pl.Series([1, None]),
        pl.Series(["a", None]),
    ):
        with pytest.raises(RuleError, match="Row 2 has no class"):
            C45().fit([[1], [2]], y)


def test_folds_are_even_in_size_and_in_each_class():
    labels = np.repeat([0, 1, 2], [50, 22, 3])
    folds = assign_folds(encode(np.arange(75)[:, None]), labels, 10, 0)
    for part in (folds, *(folds[labels == label] for label in range(3))):
        assert np.ptp(np.bincount(part, minlength=10)) <= 1


def test_validation_does_not_depend_on_row_order():
    X, y = generated(3)
    assert cross_validate(C45(), X, y, 4) == cross_validate(C45(), X.reverse(), y[::-1], 4)


def test_validation_never_scores_a_row_that_was_learned_from():
    X, y = np.arange(100)[:, None], np.arange(100) % 2
    assert ID3(pruning="none").fit(X, y).score(X, y) == 1
    assert cross_validate(ID3(pruning="none"), X, y, 3).accuracy < 0.5


def test_validation_copes_with_fewer_rows_than_folds_and_a_class_of_one():
    X = pl.DataFrame({"k": list("aaaabbbbc")})
    result = cross_validate(Auto(), X, X["k"])
    assert (len(result.folds), result.accuracy, result.baseline) == (9, 8 / 9, 4 / 9)
