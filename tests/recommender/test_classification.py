from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recommender.classification.maxent import classify

APPS = pl.Schema(
    dict.fromkeys(["id", "name", "description", "snippets"], pl.String)
    | {"categories": pl.List(pl.String)}
)
CONTEXTS = pl.Schema(
    dict.fromkeys(["user", "app", "key", "value"], pl.String) | {"count": pl.Int64}
)
NO_USAGE = CONTEXTS.to_frame()

SHELF = [
    {"id": "a", "name": "Rain Radar", "categories": ["Weather"]},
    {"id": "b", "name": "Rain and Wind Forecast", "categories": ["Weather"]},
    {"id": "c", "name": "Storm Forecast", "categories": ["Weather"]},
    {"id": "d", "name": "Daily Sudoku", "categories": ["Puzzle"]},
    {"id": "e", "name": "Sudoku and Crossword", "categories": ["Puzzle"]},
    {"id": "f", "name": "Crossword Master", "categories": ["Puzzle"]},
]


def apps(*rows):
    return pl.DataFrame(rows, APPS)


def contexts(rows):
    return pl.DataFrame(rows, CONTEXTS, orient="row")


def guesses(catalogue, usage=NO_USAGE):
    return dict(classify(catalogue, usage).select("app", "category").iter_rows())


def generated(seed, size, signal):
    """Apps whose every word is of their own category with the chance `signal`, and the truth."""
    random = Random(seed)
    words = ["".join(random.choices("abcdefghijklmnop", k=6)) for _ in range(200)]
    rows, truth = [], {}
    for number in range(size):
        kind = random.randrange(4)
        text = [
            random.choice(words[kind::4] if random.random() < signal else words) for _ in "12345"
        ]
        truth[f"app{number}"] = f"kind{kind}"
        label = [f"kind{kind}"] if number % 2 else None
        rows.append({"id": f"app{number}", "name": " ".join(text), "categories": label})
    return apps(*rows), truth


@pytest.mark.parametrize("column", ["name", "description", "snippets"])
def test_any_text_column_decides_a_category(column):
    asked = [{"id": "x", column: "Tomorrow's forecast"}, {"id": "y", column: "Killer sudoku"}]
    assert guesses(apps(*SHELF, *asked)) == {"x": "Weather", "y": "Puzzle"}


@pytest.mark.parametrize(
    "name",
    [
        "SUDOKU",
        "MySudokuPad",
        "sudokus",
        "<b>Sudoku</b>&nbsp;",
        "\uff53\uff55\uff44\uff4f\uff4b\uff55",
    ],
)
def test_a_word_is_recognised_however_it_is_written(name):
    more_weather = {"id": "g", "name": "Pollen", "categories": ["Weather"]}
    assert guesses(apps(*SHELF, more_weather, {"id": "x", "name": name})) == {"x": "Puzzle"}


def test_text_without_spaces_is_understood():
    catalogue = apps(
        {"id": "a", "name": "天气预报", "categories": ["Weather"]},
        {"id": "b", "name": "数独游戏", "categories": ["Puzzle"]},
        {"id": "x", "name": "今日天气"},
        {"id": "y", "name": "每日数独"},
    )
    assert guesses(catalogue) == {"x": "Weather", "y": "Puzzle"}


def test_the_name_of_a_category_is_evidence_for_it():
    asked = [{"id": "x", "name": "Pocket Weather"}, {"id": "y", "name": "Pocket Puzzles"}]
    assert guesses(apps(*SHELF, *asked)) == {"x": "Weather", "y": "Puzzle"}


def test_only_apps_without_a_category_are_answered_in_order_of_id():
    catalogue = apps({"id": "z", "categories": []}, *SHELF, {"id": "0"})
    assert classify(catalogue, NO_USAGE)["app"].to_list() == ["0", "z"]


def test_an_app_teaches_its_first_category():
    shelf = [app | {"categories": [*app["categories"], "Free"]} for app in SHELF]
    assert guesses(apps(*shelf, {"id": "x", "name": "Forecast"})) == {"x": "Weather"}


@pytest.mark.parametrize(
    ("key", "medical", "travel"),
    [("location", "hospital", "station"), ("daypart", "night", "morning")],
)
def test_the_context_profile_alone_decides_a_category(key, medical, travel):
    known = [{"id": f"{kind}{n}", "categories": [kind]} for kind in "MT" for n in range(10)]
    where = {app["id"]: medical if app["categories"] == ["M"] else travel for app in known}
    where |= {"x": medical, "y": travel}
    usage = contexts([(f"user of {app}", app, key, value, 3) for app, value in where.items()])
    answers = classify(apps(*known, {"id": "x"}, {"id": "y"}), usage)
    assert answers["category"].to_list() == ["M", "T"]
    assert answers["confidence"].min() > 0.8


def test_one_heavy_user_does_not_draw_the_profile():
    known = [{"id": f"{kind}{n}", "categories": [kind]} for kind in "MT" for n in range(10)]
    rows = [(f"u{app['id']}", app["id"], "location", app["id"][0], 1) for app in known]
    rows += [(f"nurse{n}", "x", "location", "M", 1) for n in range(5)]
    rows += [("driver", "x", "location", "T", 100_000)]
    assert guesses(apps(*known, {"id": "x"}), contexts(rows)) == {"x": "M"}


def test_the_audience_decides_where_usage_has_no_context():
    rows = [("farmer", app, None, None, 1) for app in "abcx"]
    rows += [("gamer", app, None, None, 1) for app in "defy"]
    catalogue = apps(*SHELF, {"id": "x"}, {"id": "y"})
    assert guesses(catalogue, contexts(rows)) == {"x": "Weather", "y": "Puzzle"}


def test_usage_of_an_unlisted_app_or_of_no_count_changes_nothing():
    catalogue = apps(*SHELF, {"id": "x", "name": "Sudoku"})
    idle = contexts([("u", "ghost", "day", "weekend", 4), ("v", "x", "day", "weekend", 0)])
    assert_frame_equal(classify(catalogue, idle), classify(catalogue, NO_USAGE))


@pytest.mark.parametrize("rows", [[], SHELF, [{"id": "x", "name": "Sudoku"}]])
def test_nothing_to_learn_or_to_answer_gives_an_empty_table(rows):
    answers = classify(apps(*rows), NO_USAGE)
    assert answers.is_empty()
    assert answers.schema == {"app": pl.String, "category": pl.String, "confidence": pl.Float64}


def test_a_lone_category_is_given_without_certainty():
    answers = classify(apps({"id": "a", "categories": ["Puzzle"]}, {"id": "x"}), NO_USAGE)
    assert answers.rows() == [("x", "Puzzle", 0.6667)]


def test_an_app_with_no_evidence_gets_the_largest_category_and_less_confidence():
    more = {"id": "g", "name": "Sudoku Pad", "categories": ["Puzzle"]}
    answers = classify(apps(*SHELF, more, {"id": "x"}, {"id": "y", "name": "Sudoku"}), NO_USAGE)
    assert answers["category"].to_list() == ["Puzzle", "Puzzle"]
    assert answers["confidence"][0] < 0.6 < answers["confidence"][1]


def test_a_category_for_every_app_gives_no_confidence():
    known = [{"id": f"a{n}", "name": "App", "categories": [f"c{n}"]} for n in range(700)]
    assert classify(apps(*known, {"id": "x"}), NO_USAGE)["confidence"].item() < 0.01


@pytest.mark.parametrize(("signal", "least"), [(0.0, 0.2), (0.3, 0.45), (0.7, 0.9)])
def test_confidence_is_the_chance_of_being_right(signal, least):
    catalogue, truth = generated(seed=1, size=5000, signal=signal)
    answers = classify(catalogue, NO_USAGE)
    accuracy = (answers["category"] == answers["app"].replace_strict(truth)).mean()
    assert accuracy > least
    assert answers["confidence"].mean() == pytest.approx(accuracy, abs=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_changes_nothing(seed):
    random = Random(seed)
    catalogue, truth = generated(seed, size=80, signal=0.4)
    usage = contexts(
        [
            (f"u{user}", app, "location", random.choice([kind, "home"]), random.randint(1, 9))
            for app, kind in truth.items()
            for user in random.sample(range(20), 4)
        ]
    )
    shuffled = [frame.sample(fraction=1, shuffle=True, seed=seed) for frame in (catalogue, usage)]
    assert_frame_equal(classify(*shuffled), classify(catalogue, usage), check_exact=True)
