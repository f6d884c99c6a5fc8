import json
import subprocess
import sys
from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recommender.risk.catalogue import permissions
from recommender.risk.levels import HIGH_FROM, MEDIUM_FROM
from recommender.risk.scoring import assess

APPS = pl.Schema(
    {"id": pl.String, "categories": pl.List(pl.String), "permissions": pl.List(pl.String)}
)
PERMISSIONS = sorted(permissions())
SMS = ["READ_SMS", "RECEIVE_SMS", "SEND_SMS", "READ_CONTACTS", "INTERNET"]
SPYING = ["READ_CONTACTS", "READ_CALL_LOG", "READ_PHONE_STATE"]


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
@pytest.mark.parametrize("modest", [0, 1, 300])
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
    asks = ["READ_CALENDAR"]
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
        ("a", 0.0, "low", "Asks for no permissions", "[]", [], None),
        ("b", None, "unknown", "No permission data was supplied", None, None, None),
    ]


def test_an_app_without_data_is_no_peer():
    assert finding("c1", ["CAMERA"], *many(50, "c1", None)) == finding("c1", ["CAMERA"])


def test_no_apps_give_an_empty_table():
    found = assess(apps([]))
    assert found.is_empty()
    assert found.columns[:4] == ["app", "score", "level", "reason"]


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
        ("Puzzle", 3, 0, ", which many Puzzle apps ask for, but not for a known purpose"),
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
    assert found["reason"].str.contains(r"^Can [a-z][^_]+$").all()
    assert not found["reason"].str.contains("not recognise").any()


@pytest.mark.parametrize("seed", range(5))
def test_scores_lie_from_0_to_100_and_decide_the_level(seed):
    found = assess(apps([*generated(Random(seed)), ("greedy", None, PERMISSIONS)]))
    for _, score, level, _ in found[:, :4].iter_rows():
        assert 0 <= score <= 100
        assert level == ["low", "medium", "high"][(score >= MEDIUM_FROM) + (score >= HIGH_FROM)]


@pytest.mark.parametrize("seed", range(6))
def test_one_more_permission_never_lowers_a_score(seed):
    random = Random(seed)
    (app, categories, _), *others = generated(random)
    asked = random.sample([p for _, _, own in others for p in own], 7)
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


@pytest.mark.parametrize("seed", range(3))
def test_contributions_add_up_to_the_score_and_the_largest_is_the_reason(seed):
    for app in assess(apps(generated(Random(seed)))).filter(pl.col("score") > 0).to_dicts():
        parts = json.loads(app["contributions"])
        assert sum(part["points"] for part in parts) == pytest.approx(app["score"])
        assert min(part["points"] for part in parts) >= 0
        assert parts[0]["reason"] == app["reason"]
        assert set(app["access"]) <= {part["access"] for part in parts}


@pytest.mark.parametrize("category", ["Puzzle", "Lampen"])
@pytest.mark.parametrize("greed", [SMS, [*SPYING, "READ_LOGS", "INTERNET"]])
def test_a_flood_of_greedy_apps_leaves_their_score_as_it_was(category, greed):
    modest = many(10, category, ["VIBRATE"])
    alone = finding(category, greed, *modest)
    assert alone["level"] == "high"
    assert (
        finding(category, greed, *modest, *many(1000, category, greed))["score"] == alone["score"]
    )


@pytest.mark.parametrize(
    ("category", "level"),
    [("Tools > SMS", "medium"), ("Communication > Wallpapers", "high"), ("Phone > Misc", "medium")],
)
def test_the_most_specific_part_of_a_category_gives_its_purpose(category, level):
    assert finding(category, SMS)["level"] == level


def test_starting_with_the_phone_makes_serious_access_cost_more():
    def cost_of_boot(*asks):
        boots = finding("Tools", [*asks, "RECEIVE_BOOT_COMPLETED"])
        return boots["score"] - finding("Tools", [*asks])["score"]

    assert cost_of_boot("READ_CALL_LOG") > 3 * cost_of_boot("CAMERA")


def one(**columns):
    return assess(pl.DataFrame([{"id": "org.it", "categories": ["Tools"], **columns}])).to_dicts()[
        0
    ]


def test_an_apps_own_permissions_cost_nothing():
    own = ["org.it.permission.SYNC", "org.it.debug.DYNAMIC_RECEIVER_NOT_EXPORTED_PERMISSION"]
    assert one(permissions=own)["score"] == 0
    assert one(permissions=["org.items.SYNC"])["access"] == ["unrecognised"]
    assert one(id="com.android", permissions=["com.android.vending.BILLING"])["score"] > 0


def test_an_old_target_brings_the_permissions_that_were_split_off_since():
    asks = ["READ_CONTACTS", "ACCESS_FINE_LOCATION"]
    new = set(one(permissions=asks, target_sdk=34)["access"])
    assert new == {"contacts", "location", "precise_location"}
    old = set(one(permissions=asks, target_sdk=15)["access"])
    assert old - new == {"call_log", "background_location", "notifications"}
    assert one(permissions=asks[1:], target_sdk=28)["reason"] == (
        "Can follow your location while not in use (it is built for an old Android)"
    )


def test_a_permission_for_old_phones_alone_costs_less():
    old, recent, always = (
        one(permissions=["SEND_SMS"], max_sdk=[f"SEND_SMS={level}"]) for level in (22, 30, 0)
    )
    assert (old["level"], old["reason"]) == ("low", "Can send SMS on old phones")
    assert recent == always == one(permissions=["SEND_SMS"])


def test_the_reason_says_when_android_reserves_the_access_for_its_own_apps():
    assert one(permissions=["INSTALL_PACKAGES", "INTERNET"])["reason"] == (
        "Can install apps without asking if given system rights"
    )
    for asks in (["BIND_DEVICE_ADMIN", "MANAGE_DEVICE_ADMINS"], ["SYSTEM_ALERT_WINDOW"]):
        assert "system rights" not in one(permissions=asks)["reason"]


def test_scoring_a_lone_app_loads_no_learner():
    code = (
        "import sys, polars, recommender.risk.scoring as s;"
        "s.assess(polars.DataFrame({'id': ['a'], 'permissions': [['CAMERA']]}));"
        "assert not {'sklearn', 'lightgbm', 'scipy.sparse'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
