"""Tables as people have them: with copies, ids, mixed spellings, dates and much noise."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from recommender.rules.associations import associations
from recommender.rules.conditions import Between
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.drawing import draw
from recommender.rules.forms.saving import from_document, to_document
from recommender.rules.forms.shapes import FORMS, predict_as, written_as
from recommender.rules.tables.methods import learner
from recommender.rules.tables.table import encode
from recommender.rules.tables.validation import cross_validate


def weak(rows, seed):
    """One of twelve columns tells a little."""
    rng = np.random.default_rng(seed)
    X = pl.DataFrame({f"k{n}": rng.choice(list("abc"), rows) for n in range(12)})
    return X, rng.random(rows) < np.where(X["k0"] == "a", 0.75, 0.4)


def reopened(fitted):
    return from_document(json.loads(json.dumps(to_document(Chain((fitted.rules_,)))))).stages[0]


@pytest.mark.parametrize("method", ["association", "prism", "id3"])
def test_rules_picked_from_many_claim_what_they_get_on_new_rows(method):
    fitted = learner(method, pruning="none", max_conditions=4).fit(*weak(400, 0))
    fresh, truth = weak(4000, 1)
    claimed = fitted.explain(fresh).confidence.mean()
    assert claimed == pytest.approx(fitted.score(fresh, truth), abs=0.06)
    classes = fitted.predict(fresh)
    assert (fitted.fit_for_classes(*weak(400, 0)).predict(fresh) == classes).all()


def test_rules_that_hold_on_new_rows_stay_sure():
    X, _ = weak(300, 0)
    assert learner("c45").fit(X, X["k0"] == "a").explain(X).confidence.min() > 0.99


@pytest.mark.parametrize("numbered", [False, True])
def test_copied_rows_give_the_rules_and_accuracy_of_the_originals(numbered):
    X, y = weak(90, 0)
    copied, labels = pl.concat([X] * 3), np.tile(y, 3)
    copied = copied.with_row_index("n") if numbered else copied
    fitted = learner().fit(copied, labels)
    assert (fitted.copies_, fitted.repeats_) == (180, 0)
    assert fitted.rules_.rules == learner().fit(X, y).rules_.rules
    tree = learner("id3", pruning="none")
    assert (
        cross_validate(tree, copied, labels, 3).accuracy == cross_validate(tree, X, y, 3).accuracy
    )


@pytest.mark.parametrize("kind", ["independent", "dependent", "lookup"])
def test_rows_that_repeat_by_chance_all_count(kind):
    rng = np.random.default_rng(0)
    town, day = rng.integers(20, size=600), rng.integers(3, size=600)
    columns = {
        "independent": {"town": town, "day": day},
        "dependent": {"town": town, "land": town // 2, "sea": town % 5, "day": day},
        "lookup": {"town": town, "land": town // 2, "sea": town % 5},
    }[kind]
    X, y = pl.DataFrame(columns).cast(pl.String), (rng.random(20) < 0.5)[town]
    fitted = learner("id3").fit(X, y)
    assert (fitted.copies_, fitted.repeats_) == (0, 600 - X.n_unique())
    assert cross_validate(fitted, X, y, 3).accuracy == 1


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("n", list(np.arange(60)), True),
        ("n", list(np.arange(60) * 3 // 2 + 5000), True),
        ("PatientID", list(np.arange(60) ** 3), True),
        ("order_no", list(np.arange(60) * 977), True),
        ("income", list(np.arange(60) ** 3), False),
        ("paid", list(np.arange(60) ** 3), False),
        ("shop_id", list(np.arange(60) // 10), False),
        ("season", list(np.arange(1960, 2020)), False),
        ("age", list(np.arange(18, 78)), False),
        ("n", list(np.arange(60) / 2), False),
    ],
)
def test_a_numeric_id_is_left_out_unless_asked_for_and_a_measurement_is_not(name, values, is_id):
    X, y = weak(60, 0)[0].with_columns(pl.Series(name, values)), np.arange(60) < 30
    fitted = learner("c45").fit(X, y)
    assert (fitted.ignored_, name in fitted.rules_.needs) == ([name] * is_id, not is_id)
    assert (cross_validate(fitted, X, y, 2).accuracy < 0.8) == is_id
    assert learner("c45", use=[name]).fit(X, y).feature_importances_.tolist() == [0] * 12 + [1]


def test_spellings_of_a_category_are_one_in_learning_and_in_every_form():
    X = pl.DataFrame({"sky": ["sun", "sun", "Sun ", "rain", "rain", " RAIN", "fog", "fog"] * 4})
    fitted = learner("ripper").fit(X, ["yes", "YES", "yes", "no", "No", "no ", "no", "no"] * 4)
    assert str(fitted.rules_) == "IF sky is sun THEN class is yes\nIF always THEN class is no"
    new, model = pl.DataFrame({"sky": ["SUN", "SUN", " sun", "Fog"]}), reopened(fitted)
    assert fitted.predict(new).tolist() == ["yes", "yes", "yes", "no"]
    for form in FORMS:
        said = predict_as(form, model, encode(new, model.needs))
        assert said.classes.tolist() == ["yes", "yes", "yes", "no"]


@pytest.mark.parametrize(("words", "classes"), [("a A b", 3), ("AA Aa aa", 3), ("Y y N", 2)])
def test_codes_that_differ_only_by_case_stay_apart(words, classes):
    X = pl.DataFrame({"code": words.split() * 6})
    fitted = learner("id3").fit(X, X["code"].alias("y"))
    assert len(set(reopened(fitted).predict(X).classes)) == classes


DAYS = [date(2025, 1, 1) + timedelta(n) for n in range(365)]
FRAMES = {
    "dates": pl.DataFrame({"day": DAYS}),
    "text": pl.DataFrame({"day": map(str, DAYS)}),
    "midnights": pl.DataFrame({"day": DAYS}).cast(pl.Datetime),
    "pandas": pd.DataFrame({"day": pd.to_datetime(DAYS)}),
}


@pytest.mark.parametrize("frame", FRAMES)
def test_dates_are_ordered_and_thresholds_are_dates(frame):
    model = reopened(learner("c45").fit(FRAMES[frame], [day.month > 6 for day in DAYS]))
    assert str(model.rules[0]) == "IF day <= 2025-06-30 THEN class is false"
    assert "day > 2025-06-30" in written_as("tree", model)
    new = pl.DataFrame({"day": ["1969-01-01", "2025-06-30T23:59", "2025-07-01"]})
    assert model.predict(new).classes.tolist() == ["false", "false", "true"]
    with pytest.raises(ValueError, match='"soon" is not a date'):
        model.predict(pl.DataFrame({"day": ["soon"]}))


def test_times_are_cut_at_a_round_time():
    times = [datetime(2025, 3, 1, 0, 40) + timedelta(hours=n) for n in range(40)]
    fitted = learner("c45").fit(pl.DataFrame({"at": times}), np.arange(40) > 9)
    assert str(fitted.rules_.rules[0]) == "IF at <= 2025-03-01T10:00:00 THEN class is false"


def test_bounds_are_short_and_never_minus_zero():
    assert str(Between("x", high=-0.0)) == "x <= 0"
    frame = pl.DataFrame({"x": np.arange(1, 11) / 7, "y": [*"aabbbbbbbb"]})
    rules, _ = associations(encode(frame), "y", support=0.2, confidence=1, longest=1)
    assert ("IF x <= 0.36 THEN y is a", 2) in [(str(rule), rule.hits) for rule in rules]


def test_the_default_is_drawn_last_whatever_its_class():
    drawn = draw(learner("c45").fit(np.arange(9)[:, None], [*"aaaaaabbb"]).rules_)
    assert drawn.index(">1. (") < drawn.index(">otherwise")


def test_the_parameters_of_baggings_default_member_can_be_set():
    member = learner("bagging").set_params(estimator__min_cases=5).estimator
    assert (member.min_cases, member.grouped) == (5, True)
