from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recommender.classification.maxent import classify
from recommender.classification.taxonomy import Topic

APPS = pl.Schema(
    dict.fromkeys(["id", "name", "description", "snippets"], pl.String)
    | dict.fromkeys(["categories", "permissions"], pl.List(pl.String))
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


def guesses(catalogue, usage=NO_USAGE, **more):
    return dict(classify(catalogue, usage, **more).select("app", "category").iter_rows())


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


def test_a_second_category_is_a_weaker_label():
    both = {"id": "g", "name": "Tide Tables", "categories": ["Books", "Weather"]}
    only = {"id": "h", "name": "Long Novels", "categories": ["Books"]}
    asked = {"id": "x", "name": "Tide Rain"}

    def weather(app):
        answer = classify(apps(*SHELF, app, only, asked), NO_USAGE).row(0, named=True)
        return answer["confidence"] * (answer["category"] == "Weather")

    first, second, neither = (["Weather"], ["Books", "Weather"], ["Books"])
    chances = [weather(both | {"categories": given}) for given in (first, second, neither)]
    assert chances[0] > chances[1] > chances[2]


def test_permissions_alone_decide_a_category():
    asks = {"M": ["SEND_SMS", "INTERNET"], "T": ["CAMERA", "INTERNET"]}
    known = [
        {"id": f"{kind}{n}", "categories": [kind], "permissions": asks[kind]}
        for kind in asks
        for n in range(5)
    ]
    asked = [{"id": "x", "permissions": ["SEND_SMS"]}, {"id": "y", "permissions": ["CAMERA"]}]
    assert guesses(apps(*known, *asked)) == {"x": "M", "y": "T"}


def test_a_package_name_alone_decides_a_category():
    makers = {"M": "org.zorblax", "T": "com.quuxly"}
    known = [{"id": f"{makers[k]}.a{n}", "categories": [k]} for k in makers for n in range(5)]
    asked = [{"id": "org.zorblax.new"}, {"id": "com.quuxly.new"}]
    assert guesses(apps(*known, *asked)) == {"org.zorblax.new": "M", "com.quuxly.new": "T"}


def test_segments_decide_where_no_two_apps_share_a_user():
    known = [{"id": f"{kind}{n}", "categories": [kind]} for kind in "MT" for n in range(5)]
    crowd = {app["id"]: app["id"][0] for app in known} | {"x": "M", "y": "T"}
    usage = contexts([(f"user of {app}", app, None, None, 1) for app in crowd])
    segments = pl.DataFrame({"user": usage["user"], "segment": list(crowd.values())})
    catalogue = apps(*known, {"id": "x"}, {"id": "y"})
    assert guesses(catalogue, usage, segments=segments) == {"x": "M", "y": "T"}


def test_an_app_without_text_is_judged_by_what_usage_alone_is_worth():
    catalogue, truth = generated(seed=2, size=1200, signal=1.0)
    random = Random(0)
    places = [
        kind if random.random() < 0.6 else f"kind{random.randrange(4)}" for kind in truth.values()
    ]
    usage = contexts([(app, app, "location", at, 1) for app, at in zip(truth, places, strict=True)])
    labelled = pl.col("categories").is_not_null()
    answers = classify(catalogue.with_columns(pl.when(labelled).then("name")), usage)
    accuracy = (answers["category"] == answers["app"].replace_strict(truth)).mean()
    assert accuracy == pytest.approx(0.7, abs=0.05)
    assert answers["confidence"].mean() == pytest.approx(accuracy, abs=0.06)


def test_a_parent_alone_is_given_when_only_it_is_sure():
    words = dict.fromkeys(["Toys > Red", "Toys > Green", "Toys > Blue"], "wibble") | {
        "Pots": "zonk"
    }
    known = [
        {"id": f"{name}{n}", "name": f"{word} {name[7:] * (n % 2)}", "categories": [name]}
        for name, word in words.items()
        for n in range(20)
    ]
    asked = [{"id": "x", "name": "wibble"}, {"id": "y", "name": "wibble Green"}]
    answers = classify(apps(*known, *asked), NO_USAGE)
    assert answers["category"].to_list() == ["Toys", "Toys > Green"]
    assert answers["confidence"].min() > 0.8


UNLABELLED = [
    {"id": "a", "name": "Daily Sudoku"},
    {"id": "b", "description": "Tomorrow's forecast, with a rain radar"},
    {"id": "org.example.flashlight"},
    {"id": "d", "name": "Zorblax 3"},
    {"id": "e"},
]


def test_a_catalogue_without_labels_takes_the_default_taxonomy_where_its_text_says_something():
    assert guesses(apps(*UNLABELLED)) == {
        "a": "Games > Puzzle",
        "b": "Weather > Forecasts",
        "org.example.flashlight": "Tools > Everyday tools",
    }


@pytest.mark.parametrize("category", ["Business > Jobs", "Internal"])
def test_one_correction_teaches_its_like_and_leaves_the_taxonomy_standing(category):
    others = [{"id": f"n{n}", "name": "Sudoku"} for n in range(30)]
    corrected = {"id": "c", "name": "Zorblax 2", "categories": [category]}
    found = guesses(apps(*UNLABELLED, *others, corrected))
    assert (found["a"], found["b"]) == ("Games > Puzzle", "Weather > Forecasts")
    assert found["d"] == category


def test_a_taxonomy_of_two_does_not_force_an_app_into_either():
    taxonomy = (Topic("Sky", cues=("rain radar", "天气")), Topic("Toys > Logic", cues=("sudoku",)))
    catalogue = apps(*UNLABELLED, {"id": "f", "name": "今日天气"})
    assert guesses(catalogue, taxonomy=taxonomy) == {"a": "Toys > Logic", "b": "Sky", "f": "Sky"}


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


@pytest.mark.parametrize("rows", [[], SHELF, [{"id": "x"}]])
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
