"""What descriptions and verdicts may do to a score. All the apps are generated."""

import json
from itertools import product
from random import Random
from string import ascii_lowercase

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recommender.risk.scoring import assess

SMS = ["SEND_SMS", "READ_SMS", "INTERNET"]
TORCH, TEXTER, MAP = "bright flashlight torch", "texting inbox conversations", "route map compass"
NAMES = ["".join(letters) for letters in product(ascii_lowercase, repeat=3)]
MILD = ["INTERNET", "VIBRATE", "WAKE_LOCK", "CAMERA", "NFC", "BLUETOOTH", "SET_WALLPAPER"]
MILD += ["ACCESS_WIFI_STATE", "GET_ACCOUNTS", "WRITE_SETTINGS"]
TELLTALE = "CHANGE_WIFI_STATE"


def app(id, category, asks, text=None, verdict=None):
    categories = [category] if category else []
    return {
        "id": id,
        "categories": categories,
        "permissions": asks,
        "description": text,
        "verdict": verdict,
    }


def scores(rows):
    return assess(pl.DataFrame(rows, infer_schema_length=None))


def finding(it, others):
    return scores([it, *others]).row(by_predicate=pl.col("app") == it["id"], named=True)


DESCRIBED = [
    app(f"{category}{n}", category, asks, f"{text} {NAMES[100 * kind + n]}")
    for kind, (category, asks, text) in enumerate(
        [("Tools", ["CAMERA"], TORCH), ("Messaging", SMS, TEXTER), ("Maps", ["READ_CALENDAR"], MAP)]
    )
    for n in range(30)
]


def test_access_costs_less_among_apps_described_alike_that_ask_too():
    as_map, plain, as_torch = (
        finding(app("it", "Tools", ["READ_CALENDAR"], text), DESCRIBED)["score"]
        for text in (MAP, None, TORCH)
    )
    assert as_map < plain <= as_torch


@pytest.mark.parametrize("category", ["Tools", None])
def test_an_app_cannot_write_its_way_out_of_a_level(category):
    copies = [app(f"copy{n}", category, SMS, TEXTER) for n in range(200)]
    assert finding(app("it", category, SMS, TEXTER), DESCRIBED + copies)["level"] == "high"


def test_copies_of_a_description_count_as_one_app():
    def score(text):
        flood = [app(f"copy{n}", "Misc", ["READ_CALENDAR"], text) for n in range(500)]
        it = app("it", "Torches", ["READ_CALENDAR"], f"{TORCH} mine")
        modest = [row | {"categories": ["Torches"]} for row in DESCRIBED[:30]]
        return finding(it, modest + DESCRIBED[30:] + flood)["score"]

    assert score(TORCH) > 0.9 * score(None)


def test_a_torch_is_high_even_when_listed_with_messengers():
    torch = finding(app("it", "Messaging", SMS, f"{TORCH} mine"), DESCRIBED)
    assert torch["level"] == "high"
    assert torch["reason"] == "Can read SMS, which no other “bright” app here asks for"
    assert finding(app("it", "Messaging", SMS, f"{TEXTER} mine"), DESCRIBED)["level"] != "high"


def catalogue(malicious, benign, unjudged=0):
    """Nine in ten malicious apps ask for the telltale, and one in twenty of the others."""
    random = Random(0)
    verdicts = ["malicious"] * malicious + ["benign"] * benign + [None] * unjudged
    rows = []
    for n, verdict in enumerate(verdicts):
        tells = random.random() < (0.9 if verdict == "malicious" else 0.05)
        asks = random.sample(MILD, 4) + [TELLTALE] * tells
        rows.append(app(f"app{n}", "Tools", asks, verdict=verdict))
    return rows


def unjudged(rows):
    return [row | {"verdict": None} for row in rows]


@pytest.mark.parametrize(("malicious", "benign"), [(0, 0), (5, 200), (200, 0), (200, 5)])
def test_too_few_of_either_verdict_change_nothing(malicious, benign):
    rows = catalogue(malicious, benign, 50)
    assert_frame_equal(scores(rows), scores(unjudged(rows)))
    assert scores(rows)["suspicion"].is_null().all()


def test_the_first_verdicts_that_count_move_scores_little():
    rows = catalogue(22, 200)
    judged = scores(rows)
    assert judged["suspicion"].is_between(0, 1).all()
    assert (judged["score"] - scores(unjudged(rows))["score"]).abs().max() < 5


@pytest.fixture(scope="module")
def rows():
    steps = [*MILD[:4], TELLTALE, *MILD[4:]]
    return [
        *catalogue(150, 150, 600),
        *(app(f"step{n:02}", "Tools", steps[:n]) for n in range(len(steps) + 1)),
        *(app(f"cleared{n}", "Tools", SMS + MILD[n:], verdict="benign") for n in range(10)),
        app("torch", "Tools", ["SEND_SMS"]),
        app("router", "Connectivity", [*MILD[:4], TELLTALE]),
        app("odd one", "Tools", [*MILD[1:3], "com.odd.ONE"], verdict="malicious"),
    ]


@pytest.fixture(scope="module")
def learned(rows):
    return scores(rows)


def of(found, id):
    return found.row(by_predicate=pl.col("app") == id, named=True)


def test_verdicts_teach_the_score_which_permission_matters(learned):
    assert of(learned, "step05")["score"] > 3 * of(learned, "step04")["score"]
    assert json.loads(of(learned, "step05")["contributions"])[0]["access"] == "connections"
    assert of(learned, "router")["level"] == "low", "its purpose needs the telltale"


def test_with_verdicts_the_score_is_still_monotone_and_adds_up(learned):
    assert learned.filter(pl.col("app").str.starts_with("step"))["score"].is_sorted()
    for score, parts in learned.select("score", "contributions").iter_rows():
        assert sum(part["points"] for part in json.loads(parts)) == pytest.approx(score)


def test_clearing_greedy_apps_does_not_excuse_the_next(learned):
    assert of(learned, "torch")["level"] == "high"


def test_suspicion_allows_for_malware_being_rarer_than_among_verdicts(rows, learned):
    rest = learned.filter(pl.col("app").is_in([row["id"] for row in rows if not row["verdict"]]))
    assert rest["suspicion"].mean() < 0.1
    assert of(learned, "step05")["suspicion"] > 5 * of(learned, "step04")["suspicion"]


def test_an_apps_own_verdict_does_not_raise_its_suspicion(learned):
    assert of(learned, "odd one")["suspicion"] < 0.1


def test_row_order_does_not_change_what_is_learned(rows, learned):
    assert_frame_equal(scores(rows[::-1]), learned, check_exact=True)


@pytest.mark.parametrize("seed", range(3))
def test_another_version_scores_as_it_would_in_its_apps_place_and_moves_no_other(seed):
    random = Random(seed)
    rows = [
        row | {"permissions": random.sample([*SMS, *MILD], 3), "categories": [random.choice("AB")]}
        for row in DESCRIBED[::4]
    ]
    versions = [rows[n] | {"permissions": random.sample([*SMS, *MILD], 5)} for n in (0, 0, 9)]
    together = scores([*rows, *(row | {"other_version": True} for row in versions)])
    is_current = pl.col("app").is_first_distinct()
    assert_frame_equal(together.filter(is_current), scores(rows))
    alone = [finding(it, [row for row in rows if row["id"] != it["id"]]) for it in versions]
    assert together.filter(~is_current).to_dicts() == sorted(alone, key=lambda row: row["app"])


def test_a_filler_word_makes_no_peers():
    others = [
        app(name, "Tools", ["INTERNET"], f"{name} with" if n < 30 else name)
        for n, name in enumerate(NAMES[:90])
    ]
    said, silent = (
        finding(app("it", "Tools", ["READ_CALENDAR"], text), others) for text in ("with", None)
    )
    assert said == silent
