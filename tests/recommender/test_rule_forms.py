import json
from math import inf
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from recommender.rules.conditions import Among, Between
from recommender.rules.errors import RuleError
from recommender.rules.forms import tree
from recommender.rules.forms.chain import Chain
from recommender.rules.forms.drawing import MOST_DRAWN, draw
from recommender.rules.forms.ranks import rank_attributes, rank_rules
from recommender.rules.forms.saving import from_document, to_document
from recommender.rules.forms.shapes import FORMS, predict_as, written_as
from recommender.rules.rule import Rule
from recommender.rules.tables.ruleset import Committee, RuleSet
from recommender.rules.tables.table import encode

KINDS = {"a": "category", "b": "category", "x": "number", "y": "number"}
LOGICS = "deterministic", "probabilistic", "fuzzy"
SAVED = Path(__file__).with_name("saved_rules_1.json")  # generated; it never changes


def rule_set(rules, default="no", target="play", logic="deterministic", kinds=KINDS):
    """Rules are (conditions, class, hits), and always right."""
    classes = tuple(sorted({default, *(value for _, value, _ in rules)}))
    made = [Rule(tuple(c), target, v, 1, 0, n, n) for c, v, n in [*rules, ((), default, 1)]]
    shares = [tuple(float(rule.value == name) for name in classes) for rule in made]
    return RuleSet(
        target, classes, kinds, tuple(made[:-1]), tuple(shares[:-1]), made[-1], shares[-1], logic
    )


def random_condition(random, logic):
    name, unknown = str(random.choice([*KINDS])), random.random() < 0.3
    if KINDS[name] == "category" or random.random() < 0.1:
        count = random.integers(0, 3) * (KINDS[name] == "category")
        values = tuple(random.choice([*"pqrs"], count, replace=False).tolist())
        return Among(name, values, random.random() < 0.4, unknown)
    low, high = sorted((random.integers(0, 10, 2) / 10).tolist())
    low, high = [(low, high), (-inf, high), (low, inf)][random.integers(3)]
    blurs = random.choice([0, 0.1, 0.3], 2) * np.isfinite([low, high]) * (logic == "fuzzy")
    return Between(name, low, high, unknown, *blurs.tolist())


def random_set(random, logic):
    classes, size = ("k", "l", "m"), random.integers(0, 12)
    shares = [tuple(each) for each in random.dirichlet([1, 1, 1], size + 1).tolist()]
    lengths = [*random.choice([0, 1, 2, 3, 4], size, p=[0.02, 0.18, 0.3, 0.3, 0.2]), 0]
    rules = [
        Rule(tuple(random_condition(random, logic) for _ in range(n)), "t", classes[np.argmax(s)])
        for n, s in zip(lengths, shares, strict=True)
    ]
    return RuleSet(
        "t", classes, KINDS, tuple(rules[:-1]), tuple(shares[:-1]), rules[-1], shares[-1], logic
    )


def random_rows(random, rows):
    """With unknown and unseen values, and numbers on the very bounds."""
    words, numbers = [*"pqrsz", None], [*np.arange(-4, 24) / 20, None, None]
    return pl.DataFrame(
        {
            name: [pool[n] for n in random.integers(len(pool), size=rows)]
            for name, pool in zip(KINDS, (words, words, numbers, numbers), strict=True)
        },
        schema={"a": pl.String, "b": pl.String, "x": pl.Float64, "y": pl.Float64},
    )


def assert_same(said, expected):
    for field, values in vars(expected).items():
        np.testing.assert_array_equal(getattr(said, field), values)


@pytest.mark.parametrize("logic", LOGICS)
def test_every_form_and_a_saved_copy_give_the_same_predictions(logic):
    random = np.random.default_rng(0)
    for turn in range(40):
        sets = tuple(random_set(random, logic) for _ in range(1 if turn % 5 else 3))
        model = sets[0] if turn % 5 else Committee(sets)
        table = encode(random_rows(random, 200 if turn else 0), KINDS)
        for shape in FORMS:
            assert_same(predict_as(shape, model, table), model.predict(table))
        saved = json.dumps(to_document(Chain((model,))), allow_nan=False)
        assert from_document(json.loads(saved)).stages == (model,)


@pytest.mark.parametrize("logic", LOGICS)
def test_a_tree_at_its_limit_stops_growing_and_predicts_the_same(logic, monkeypatch):
    monkeypatch.setattr(tree, "MOST_BRANCHES", 8)
    random = np.random.default_rng(1)
    for _ in range(15):
        model, table = random_set(random, logic), encode(random_rows(random, 200), KINDS)
        form = tree.RuleTree(model)
        assert_same(form.predict(table), model.predict(table))
        assert form.nodes <= 9


def pairs(count):
    """Rules that share no attribute: an unshared tree of them doubles with each."""
    rules = [([Among(f"{n}{side}", ("1",)) for side in "ab"], "yes", 1) for n in range(count)]
    return rule_set(rules, kinds={c.attribute: "category" for cs, _, _ in rules for c in cs})


def test_a_tree_shares_the_subtrees_that_it_would_repeat(monkeypatch):
    assert len(written_as("tree", pairs(40)).splitlines()) == 4 * 40 + 1
    monkeypatch.setattr(tree, "MOST_LINES", 100)
    with pytest.raises(RuleError, match="limit of 100 lines"):
        written_as("tree", pairs(40))


SMALL = rule_set(
    [([Among("a", ("sun",)), Between("x", high=70)], "yes", 2), ([Among("a", ("fog",))], "yes", 6)]
)


def test_each_form_is_written_out_and_counts_its_tests():
    assert written_as("tree", SMALL).splitlines() == [
        "   1  always",
        "   2  |  a is fog: yes (rule 2)",
        "   3  |  a is sun",
        "   4  |  |  x <= 70: yes (rule 1)",
        "   5  |  |  x > 70 or unknown: no (default)",
        "   6  |  a is not one of (fog, sun) or unknown: no (default)",
    ]
    assert "r1: v1 AND v3\n  r2: v2\noutputs\n  no: otherwise" in written_as("network", SMALL)
    table, tests = encode(pl.DataFrame({"a": ["sun", "fog", "rain"], "x": [1, 1, 1]})), {}
    for shape, kind in FORMS.items():
        (form := kind(SMALL)).predict(table)
        tests[shape] = form.tests
    assert tests == {"list": 2 + 2 + 2, "tree": 2 + 1 + 1, "network": 3 * 3}


def test_rules_and_attributes_are_ranked_by_the_cases_that_they_get_right():
    assert rank_rules(SMALL.rules) == [1, 0]
    assert rank_attributes(SMALL.rules) == [("a", 7 / 8, 2), ("x", 1 / 8, 1)]


def texts(model):
    nodes = list(ElementTree.fromstring(draw(model)).iter())
    tags = {node.tag.rpartition("}")[2] for node in nodes}
    assert tags == {"svg", "title", "style", "rect", "text", "g", "path"}
    return [node.text for node in nodes if node.tag.endswith("text")]


def test_a_drawing_keeps_the_users_text_as_text():
    name, value = "<b>&\x01", "</text><script>"
    model = rule_set([([Among(name, (value,))], value, 1)], target=name, kinds={name: "category"})
    assert {value, "100% <b>& "} <= set(texts(model))


def test_a_drawing_of_very_many_rules_or_none_says_what_it_shows():
    assert texts(pairs(200))[0].startswith(f"The {MOST_DRAWN} weightiest of 200 rules")
    assert "otherwise (100%)" in texts(pairs(0))


def test_a_prediction_feeds_the_next_rule_set_in_place_of_the_true_column():
    going = rule_set(
        [([Among("play", ("yes",))], "out", 1)], "in", "go", kinds={"play": "category"}
    )
    chain = Chain((SMALL,)).then(going)
    assert chain.needs == {"a": "category", "x": "number"}
    frame = pl.DataFrame({"a": ["fog", "rain"], "x": [1, 1], "play": ["no", "yes"]})
    assert chain.run(frame)[0]["go"].to_list() == ["out", "in"]
    for target in "play", "a":
        with pytest.raises(RuleError, match="would give its answers away"):
            chain.admit(target)


def test_rules_saved_in_format_1_open_and_predict_as_they_did():
    frame = pl.DataFrame({"a": ["sun", "sun", None], "x": [60.0, 72.5, 90]})
    first, second = from_document(json.loads(SAVED.read_text())).run(frame)[1]
    assert (first.classes.tolist(), first.confidence.tolist()) == (
        ["yes", "no", "no"],
        [1, 0.75, 1],
    )
    assert second.classes.tolist() == ["out", "in", "in"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"vouch-rules"', '"other"', "holds no saved rules"),
        ('"version": 1', '"version": 3', "from a later release"),
        ('"high": 70.0', '"high": "70"', r"damaged: stages\.0.*high"),
        ('"value": "yes"', '"value": "maybe"', "not among the classes"),
        ('"value": "yes"', '"value": "no"', "favour another class"),
        ('"x": "number"', '"x": "category"', "does not fit"),
        ('"fuzzy"', '"deterministic"', "Only fuzzy rules"),
        ('"shares": [0.0, 1.0]', '"shares": [1.0]', "one for each class"),
    ],
)
def test_a_damaged_or_foreign_document_is_refused_with_the_cause(old, new, complaint):
    text = json.dumps(json.loads(SAVED.read_text()))
    with pytest.raises(RuleError, match=complaint):
        from_document(json.loads(text.replace(old, new)))
