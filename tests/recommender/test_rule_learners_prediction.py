"""Rule sets written out in full, applied to tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from recommender.rules.conditions import Among, Between
from recommender.rules.rule import Rule
from recommender.rules.tables.ruleset import Committee, RuleSet
from recommender.rules.tables.table import encode

PLAY = RuleSet(
    "play",
    ("no", "yes"),
    {"heat": "number", "sky": "category", "unused": "number"},
    (
        Rule((Between("heat", low=30),), "play", "no"),
        Rule((Among("sky", ("rain",), negated=True),), "play", "yes"),
    ),
    ((0.9, 0.1), (0.2, 0.8)),
    Rule((), "play", "no"),
    (0.6, 0.4),
)
DAYS = {"heat": [31, 30, None, 10, 10], "sky": ["sun", "sun", "never seen", "rain", None]}


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_the_first_rule_that_fires_decides(frame):
    said = PLAY.predict(frame(DAYS))
    assert said.classes.tolist() == ["no", "yes", "yes", "no", "no"]
    assert said.rule.tolist() == [0, 1, 1, -1, -1]
    assert said.confidence.tolist() == [0.9, 0.8, 0.8, 0.6, 0.6]
    assert said.probabilities[:, 1].tolist() == [0, 1, 1, 0, 0]


def test_probabilistic_rules_give_their_class_shares():
    said = replace(PLAY, logic="probabilistic").predict(pl.DataFrame(DAYS))
    assert said.probabilities[:, 1].tolist() == [0.1, 0.8, 0.8, 0.4, 0.4]


def test_a_fuzzy_rule_passes_on_the_weight_it_does_not_take():
    hot = Rule((Between("heat", low=30, low_blur=2),), "play", "no")
    fuzzy = replace(PLAY, rules=(hot, PLAY.rules[1]), logic="fuzzy")
    said = fuzzy.predict(pl.DataFrame({"heat": [28, 29, 31, 32], "sky": ["sun"] * 4}))
    assert said.probabilities[:, 0] == pytest.approx([0.2, 0.375, 0.725, 0.9])
    assert said.rule.tolist() == [1, 1, 0, 0]
    assert str(hot) == "IF heat > 30 ± 2 THEN play is no"


def test_a_committee_counts_votes_and_names_a_rule_of_the_winners():
    never = replace(PLAY, rules=PLAY.rules[:1], shares=PLAY.shares[:1])
    committee = Committee((never, PLAY, PLAY))
    said = committee.predict(pl.DataFrame(DAYS)[1])
    assert (said.classes[0], said.confidence[0]) == ("yes", pytest.approx(2 / 3))
    assert committee.rules[said.rule[0]] == PLAY.rules[1]


def test_no_rows_give_no_predictions():
    assert PLAY.predict(pl.DataFrame(DAYS)[:0]).probabilities.shape == (0, 2)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"heat": [1]}, "lacks: sky"),
        ({"heat": ["1", "warm"], "sky": ["a", "b"]}, 'heat, row 2: "warm"'),
        ({"heat": [np.inf], "sky": ["a"]}, "not a finite number"),
        ({"heat": [1], "sky": [["a"]]}, "Make it text or numbers"),
    ],
)
def test_a_table_that_does_not_fit_the_rules_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        PLAY.predict(pl.DataFrame(columns))


def test_frames_and_arrays_are_read_alike():
    columns = {"x0": [1, None, 2.5], "x1": ["b", "a", None], "x2": [True, None, False]}
    cells = np.array(list(columns.values()), dtype=object).T
    for data in (pl.DataFrame(columns, strict=False), pd.DataFrame(columns), cells):
        numbers, words, flags = encode(data).columns.values()
        np.testing.assert_array_equal(numbers.values, [1, np.nan, 2.5])
        assert (words.categories, words.values.tolist()) == (("a", "b"), [1, 0, -1])
        assert (flags.categories, flags.values.tolist()) == (("false", "true"), [1, -1, 0])


def test_a_category_that_arrives_as_a_float_is_still_that_category():
    table = encode(pl.DataFrame({"doors": [2.0, None, 4.0]}), {"doors": "category"})
    assert table.columns["doors"].categories == ("2", "4")
