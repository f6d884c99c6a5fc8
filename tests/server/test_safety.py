"""The gate that every list passes last."""

import itertools

import pytest

from graph.schema import USED, USER
from tests.support import Api, load, train

MALICIOUS = "org.example.gemcascade"
HIGH = "org.example.superbrighttorch"


def everything(api, user="nobody"):
    return api.apps(user, n=1000)


def test_a_popular_malicious_app_appears_in_no_list_under_any_option(api):
    users = api.site.store.scan(USED)["target"].value_counts(sort=True)
    assert MALICIOUS in users.head(15)["target"]
    name = api.get(f"/v1/apps/{MALICIOUS}")["name"]
    people = [*api.site.store.scan(USER)["id"].sort()[::60], "nobody"]
    situations = [{}, {"category": "Puzzle"}, {"location": "station", "time": "1772445600"}]
    pages = [
        api.page(user, n=1000, order=order, **situation)
        for user, order, situation in itertools.product(people, ("balanced", "safest"), situations)
    ]
    pages += [api.get(f"/v1/apps/{app}/similar", n=1000) for app in everything(api)[::10]]
    assert all(page["items"] for page in pages)
    assert MALICIOUS not in str(pages)
    assert name not in str(pages)


def test_a_blocked_app_vanishes_without_retraining_and_can_come_back(api):
    before = api.apps("alice")
    api.judge(before[0], "malicious")
    after = api.apps("alice")
    assert after[:9] == before[1:]
    assert len(after) == 10
    api.judge(before[0], None)
    assert api.apps("alice") == before


def test_a_blocklist_takes_effect_without_retraining(api):
    first = api.apps("alice")[0]
    load(api.site, apps=f"id,verdict\n{first},malicious\nnot.seen.yet,malicious")
    api.sync()
    assert first not in everything(api, "alice")


def test_a_rollback_cannot_undo_a_verdict(api):
    first = api.apps("alice")[0]
    api.judge(first, "malicious")
    train(api.site, "ranking")
    history = api("POST", "/v1/snapshots/rollback").json["items"]
    assert [snapshot["current"] for snapshot in history] == [False, True]
    assert api.get("/readyz")["snapshot"] == history[1]["id"]
    assert first not in everything(api, "alice")


def test_a_high_risk_app_needs_a_benign_verdict_for_its_present_permissions(api):
    assert api.get(f"/v1/apps/{HIGH}")["withheld"] == "high_risk"
    assert HIGH not in everything(api)
    api.judge(HIGH, "benign")
    assert HIGH in everything(api)
    more = "|".join([*api.get(f"/v1/apps/{HIGH}")["permissions"], "WRITE_CALL_LOG"])
    load(api.site, apps=f"id,permissions\n{HIGH},{more}")
    train(api.site)
    api.sync()
    assert HIGH not in everything(api)


def test_an_app_whose_permissions_changed_is_withheld_until_it_is_scored(api):
    first = api.apps("alice")[0]
    load(api.site, apps=f"id,permissions\n{first},VIBRATE")
    api.sync()
    assert first not in everything(api, "alice")
    assert api.get(f"/v1/apps/{first}")["withheld"] == "unscored"
    train(api.site)
    api.sync()
    assert first in api.apps("alice")


def test_once_there_is_a_catalogue_only_its_offered_apps_are_listed(site):
    load(site, usage="user,app\nann,a\nann,b\nann,c\nann,spy", apps="id,verdict\nspy,malicious")
    train(site)
    api = Api(site)
    assert sorted(everything(api)) == ["a", "b", "c"]
    load(site, apps="id,offered\na,\nb,false")
    api.sync()
    assert everything(api) == ["a"]


@pytest.fixture
def equals(embedded):
    """Apps that are equally relevant, since nobody has used any."""
    load(
        embedded,
        apps="""
        id,category,permissions
        a-unknown,Tools,
        b-camera,Tools,CAMERA
        c-harmless,Tools,none
        """,
    )
    train(embedded)
    return Api(embedded)


def test_risk_lowers_the_rank_and_an_unknown_app_follows_the_low_ones(equals):
    items = equals.page("nobody")["items"]
    assert [(item["app"], item["risk"]["level"]) for item in items] == [
        ("c-harmless", "low"),
        ("b-camera", "low"),
        ("a-unknown", "unknown"),
    ]


def test_safest_puts_the_more_popular_first_on_a_tie(embedded):
    load(
        embedded,
        apps="id,permissions\nrare,none\ncommon,none\nfavourite,CAMERA",
        usage="user,app\n" + "".join(f"u{n},favourite\nv{n // 2},common\n" for n in range(8)),
    )
    train(embedded)
    assert Api(embedded).apps("nobody", order="safest") == ["common", "rare", "favourite"]


@pytest.mark.parametrize("n", [5, 50])
def test_safest_gives_relevant_apps_by_ascending_risk(api, n):
    items = api.page("alice", order="safest", n=n)["items"]
    risks = [35 if item["risk"]["score"] is None else item["risk"]["score"] for item in items]
    assert risks == sorted(risks)
    assert {item["app"] for item in items} <= set(api.apps("alice", n=30 if n == 5 else 60))
