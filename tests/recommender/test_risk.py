import tomllib
from importlib.resources import files
from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recommender.risk.levels import HIGH_FROM, MEDIUM_FROM
from recommender.risk.scoring import assess

APPS = pl.Schema(
    {"id": pl.String, "categories": pl.List(pl.String), "permissions": pl.List(pl.String)}
)
CATALOGUE = tomllib.loads(files("recommender.risk").joinpath("permissions.toml").read_text("utf-8"))
PERMISSIONS = sorted({p for kind in CATALOGUE["access"].values() for p in kind["permissions"]})
SMS = ["READ_SMS", "RECEIVE_SMS", "SEND_SMS", "READ_CONTACTS", "INTERNET"]


def apps(rows):
    return pl.DataFrame(rows, APPS, orient="row")


def many(count, category, permissions):
    label = f"{category} {permissions}"
    return [(f"{label} {n}", category and [category], permissions) for n in range(count)]


def finding(category, permissions, *others):
    """What is said of one app among the others."""
    rows = [("it", category and [category], permissions), *others]
    return assess(apps(rows)).row(by_predicate=pl.col("app") == "it", named=True)


def generated(random, size=40):
    """Half of the requests are for a few common permissions, so that peers matter."""
    common = ["INTERNET", "CAMERA", "SEND_SMS", "READ_CONTACTS", "READ_PHONE_STATE", "com.x.OWN"]
    return [
        (
            f"app{n}",
            random.sample(["Tools", "Messaging", "Weather", "c1", "c2"], random.randint(0, 2)),
            random.sample(common, random.randint(0, 5))
            + random.sample(PERMISSIONS, random.randint(0, 5)),
        )
        for n in range(size)
    ]


@pytest.mark.parametrize("category", ["Tools", "Flashlights", "Lampen", None])
@pytest.mark.parametrize("modest", [0, 1, 5, 300])
@pytest.mark.parametrize("clones", [0, 2])
def test_a_flashlight_that_sends_sms_is_high(category, modest, clones):
    others = many(modest, category, ["FLASHLIGHT"]) + many(clones, category, ["SEND_SMS"])
    found = finding(category, ["FLASHLIGHT", "SEND_SMS"], *others)
    assert found["level"] == "high"
    assert found["reason"].startswith("Can send SMS")


@pytest.mark.parametrize("category", ["Tools", None])
def test_a_crowd_of_greedy_apps_does_not_excuse_sms(category):
    assert finding(category, ["SEND_SMS"], *many(500, category, ["SEND_SMS"]))["level"] == "high"


def test_messengers_elsewhere_do_not_excuse_sms():
    assert finding("Lampen", ["SEND_SMS"], *many(500, "Messaging", SMS))["level"] == "high"


@pytest.mark.parametrize("category", ["Messaging", "COMMUNICATION", "Phone & SMS"])
def test_a_lone_messenger_that_sends_sms_is_served(category):
    assert finding(category, SMS)["level"] == "medium"


def test_peers_speak_for_a_category_whose_name_says_nothing():
    assert finding("Nachrichten", SMS, *many(5, "Nachrichten", SMS))["level"] == "medium"


def test_the_category_that_best_explains_an_access_counts():
    found = assess(apps([("a", ["Tools", "Messaging"], SMS), ("b", ["Messaging"], SMS)]))
    assert found["score"][0] == found["score"][1]


@pytest.mark.parametrize(
    ("category", "permissions"),
    [
        ("Puzzle", ["INTERNET", "VIBRATE", "WAKE_LOCK", "com.android.vending.BILLING"]),
        ("Navigation", ["INTERNET", "ACCESS_FINE_LOCATION", "ACCESS_BACKGROUND_LOCATION"]),
        ("Photography", ["INTERNET", "CAMERA", "RECORD_AUDIO", "READ_MEDIA_IMAGES"]),
        ("Tools", ["CAMERA", "FLASHLIGHT"]),
        (None, ["INTERNET", "CAMERA", "ACCESS_FINE_LOCATION", "WRITE_EXTERNAL_STORAGE"]),
    ],
)
def test_an_ordinary_app_is_low(category, permissions):
    assert finding(category, permissions)["level"] == "low"


def test_access_costs_more_where_it_is_rare():
    asks = ["READ_CONTACTS"]
    scores = [
        finding("Puzzle", asks, *many(n, "Puzzle", asks), *many(100 - n, "Puzzle", []))["score"]
        for n in (0, 20, 90)
    ]
    assert scores[0] > scores[1] > scores[2] > 0


def test_a_way_out_makes_private_data_riskier():
    def cost_of_internet(*asks):
        return finding("Tools", [*asks, "INTERNET"])["score"] - finding("Tools", [*asks])["score"]

    assert cost_of_internet("READ_CONTACTS") > 2 * cost_of_internet()


def test_no_data_is_unknown_and_no_permissions_is_safest():
    assert assess(apps([("b", ["Tools"], None), ("a", ["Tools"], [])])).rows() == [
        ("a", 0.0, "low", "Asks for no permissions"),
        ("b", None, "unknown", "No permission data was supplied"),
    ]


def test_an_app_without_data_is_no_peer():
    assert finding("c1", ["CAMERA"], *many(50, "c1", None)) == finding("c1", ["CAMERA"])


def test_no_apps_give_an_empty_table():
    found = assess(apps([]))
    assert found.is_empty()
    assert found.columns == ["app", "score", "level", "reason"]


@pytest.mark.parametrize(
    "spelling",
    [
        ["android.permission.READ_SMS"],
        ["READ_SMS", "android.permission.READ_SMS"],
        ["READ_SMS", "RECEIVE_SMS"],
    ],
)
def test_the_same_access_scores_the_same_however_it_is_asked_for(spelling):
    assert finding("Tools", spelling) == finding("Tools", ["READ_SMS"])


def test_unknown_permissions_cost_a_little_and_only_once():
    one = finding("Tools", ["com.example.permission.SEND_SMS"])
    assert 0 < one["score"] < 10
    assert one["reason"] == "Can use a permission that Vouch does not recognise"
    assert finding("Tools", [f"com.example.BADGE_{n}" for n in range(30)]) == one


@pytest.mark.parametrize(
    ("category", "asking", "modest", "ending"),
    [
        ("Puzzle", 0, 0, ""),
        ("Puzzle", 0, 9, ", which no other Puzzle app here asks for"),
        ("Puzzle", 1, 8, ", which 1 of the 9 other Puzzle apps asks for"),
        ("Puzzle", 2, 7, ", which 2 of the 9 other Puzzle apps ask for"),
        ("Puzzle", 3, 0, ", which every other Puzzle app here asks for too"),
        ("Puzzle", 1, 98, ", which 2% of Puzzle apps ask for"),
        ("Puzzle", 1, 400, ", which under 1% of Puzzle apps ask for"),
        ("Messaging", 0, 9, ", which fits the purpose of Messaging apps"),
        (None, 4, 95, ", which 5% of apps ask for"),
    ],
)
def test_the_reason_names_the_riskiest_access_and_who_else_asks(category, asking, modest, ending):
    others = many(asking, category, ["SEND_SMS"]) + many(modest, category, ["INTERNET"])
    found = finding(category, ["INTERNET", "SEND_SMS", "VIBRATE"], *others)
    assert found["reason"] == "Can send SMS" + ending


def test_no_reason_quotes_the_name_of_a_permission():
    found = assess(apps([(name, None, [name]) for name in PERMISSIONS]))
    assert found["reason"].str.contains(r"^Can [a-z][^_.]+$").all()
    assert not found["reason"].str.contains("recognise").any()


def test_purposes_and_combinations_name_only_declared_access():
    text = files("recommender.risk").joinpath("purposes.toml").read_text("utf-8")
    named = {need for purpose in tomllib.loads(text)["purpose"] for need in purpose["needs"]}
    named |= {pair[side] for pair in CATALOGUE["combination"] for side in ("access", "partner")}
    assert named <= CATALOGUE["access"].keys()


@pytest.mark.parametrize("seed", range(5))
def test_scores_lie_from_0_to_100_and_decide_the_level(seed):
    found = assess(apps([*generated(Random(seed)), ("greedy", None, PERMISSIONS)]))
    for _, score, level, _ in found.iter_rows():
        assert 0 <= score <= 100
        assert level == ["low", "medium", "high"][(score >= MEDIUM_FROM) + (score >= HIGH_FROM)]


@pytest.mark.parametrize("seed", range(20))
def test_one_more_permission_never_lowers_a_score(seed):
    random = Random(seed)
    (app, categories, _), *others = generated(random)
    asked = random.sample([p for _, _, permissions in others for p in permissions], 7)
    scores = [
        assess(apps([(app, categories, asked[:n]), *others])).filter(app=app)["score"].item()
        for n in range(8)
    ]
    assert scores == sorted(scores)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_and_of_lists_changes_nothing(seed):
    rows = generated(Random(seed))
    backwards = [(app, categories[::-1], asked[::-1]) for app, categories, asked in rows[::-1]]
    assert_frame_equal(assess(apps(backwards)), assess(apps(rows)), check_exact=True)
