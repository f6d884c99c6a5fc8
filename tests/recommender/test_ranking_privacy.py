"""Nobody can read another person's apps off their own list."""

from dataclasses import replace
from random import Random

import pytest

from recommender.ranking.training import fit
from tests.recommender.worlds import crowd, frame, ids, listed, pairs, similar, world

SECRETS = {"secret1": "", "secret2": ""}
BYSTANDERS = crowd("far", 6, "chat mail")
POOLED = ("similar_apps", "contacts", "places", "context", "recent")


def support(items, app):
    found = next(item for item in items if item.app == app)
    return sum(found.contributions.get(name, 0) for name in POOLED)


def through_contacts(holders):
    return listed(fit(world(BYSTANDERS | holders, calls={"me": " ".join(holders)})), "me")


def through_a_circle(holders):
    calls = {"only": " ".join(["me", *holders])}
    return listed(fit(world(BYSTANDERS | holders | {"only": "chat"}, calls=calls)), "me")


def through_visitors(holders):
    visits = dict.fromkeys(["me", *holders, *BYSTANDERS], "clinic")
    return listed(fit(world(BYSTANDERS | holders, visits=visits)), "me")


def through_use_at_a_place(holders):
    uses = [(*pair, "location", "clinic") for pair in pairs(holders)]
    return listed(fit(world(BYSTANDERS, uses=uses, visits={"me": "clinic"})), "me")


def through_the_area(holders):
    places = frame("locations", [{"id": id, "lat": 50.0, "lon": 8.0} for id in ("home", "clinic")])
    visits = dict.fromkeys(holders, "clinic") | {"me": "home"}
    return listed(fit(world(BYSTANDERS | holders, visits=visits, locations=places)), "me")


def through_a_requested_location(holders):
    model = fit(world(BYSTANDERS | holders, visits=dict.fromkeys(holders, "clinic")))
    return listed(model, "me", location="clinic")


def through_a_requested_context(holders):
    uses = [(*pair, "mood", "ill") for pair in pairs(holders | crowd("ill", 3, "chat"))]
    uses += [(*pair, "mood", "well") for pair in pairs(BYSTANDERS)]
    return listed(fit(world(uses=uses)), "me", mood="ill")


def through_a_shared_app(holders):
    return listed(fit(world(BYSTANDERS | holders | {"me": "bait"})), "me")


def through_a_recent_app(holders):
    return listed(fit(world(BYSTANDERS | holders)), "me", recent=["bait"])


def through_similar_apps(holders):
    return similar(fit(world(BYSTANDERS | holders)), "bait")


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize(
    "route",
    [
        through_contacts,
        through_a_circle,
        through_visitors,
        through_use_at_a_place,
        through_the_area,
        through_a_requested_location,
        through_a_requested_context,
        through_a_shared_app,
        through_a_recent_app,
        through_similar_apps,
    ],
)
def test_a_signal_speaks_only_for_three_people(route, size):
    items = route(crowd("near", size, "bait secret"))
    assert (support(items, "secret") > 0) == (size == 3)


@pytest.mark.parametrize("elsewhere", [0, 5])
@pytest.mark.parametrize("friends", ["", "far0 far1 far2"])
def test_an_only_contacts_apps_do_not_show(elsewhere, friends):
    """They share a home and a rare app too. Only the installation's totals are kept the same."""

    def lists(theirs, other):
        has = BYSTANDERS | crowd("stranger", elsewhere, "secret1 secret2")
        has |= {"me": "bait chat", "only": f"bait chat {theirs}"}
        has |= {"other": other} if elsewhere else {}
        uses = [("only", theirs, "location", "home"), ("only", theirs, "daypart", "night")]
        visits = {"me": "home", "only": "home"}
        calls = {"only": f"me {friends}"}
        model = fit(world(has, apps=SECRETS, calls=calls, visits=visits, uses=uses))
        found = [listed(model, "me"), listed(model, "me", location="home", daypart="night")]
        found += [listed(model, "stranger", recent=["bait"]), similar(model, "bait")]
        return [[item for item in items if item.app in SECRETS] for items in found], [
            ids(items) for items in found
        ]

    assert lists("secret1", "secret2") == lists("secret2", "secret1")


@pytest.mark.parametrize("others", [1, 2])
def test_a_rare_app_does_not_pick_out_its_users_apps_from_a_crowd(others):
    has = crowd("a", 30, "secret1") | crowd("b", 30, "secret2") | crowd("a", others, "secret1 bait")
    has |= {"me": "bait"}
    items = listed(fit(world(has, visits=dict.fromkeys(has, "city"))), "me")
    assert support(items, "secret1") == support(items, "secret2") > 0


def test_the_asker_is_not_one_of_the_three():
    """Having removed the app, they would otherwise learn that the two others have it."""
    has = BYSTANDERS | crowd("near", 2, "secret") | {"me": "secret"}
    model = fit(world(has, visits=dict.fromkeys(["me", "near0", "near1"], "clinic")))
    assert support(listed(model, "me", removed=["secret"], location="clinic"), "secret") == 0


def test_a_busy_contact_holds_no_more_than_a_third_of_the_pool():
    has = {"close": "secret1", "a": "secret1 secret2", "b": "secret1 secret2", "c": "secret2"}
    rows = [{"user": "me", "contact": user, "count": 900 if user == "close" else 1} for user in has]
    evidence = world(has | {"me": ""})
    items = listed(fit(replace(evidence, calls=frame("calls", rows))), "me")
    assert support(items, "secret1") == support(items, "secret2") > 0


@pytest.mark.parametrize("seed", range(8))
def test_every_contribution_has_three_other_people_behind_it(seed):
    random, apps = Random(seed), [f"app{n}" for n in range(25)]
    users = [f"user{n}" for n in range(45)]
    has = {user: {*random.sample(apps, random.randint(0, 7))} for user in users}
    calls = {user: random.choice(users) for user in users}
    visits = {user: f"place{random.randrange(6)}" for user in users}
    model = fit(world({k: " ".join(v) for k, v in has.items()}, calls=calls, visits=visits))

    def contacts(people):
        return {v for k, v in calls.items() if k in people} | {
            k for k in calls if calls[k] in people
        }

    seen = set()
    for user in users:
        direct = contacts({user})
        for item in listed(model, user, 25, location=visits[user]):
            holders = {other for other in users if item.app in has[other]}
            there = sum(visits[other] == visits[user] for other in holders)
            behind = {
                "contacts": len(holders & (direct | contacts(direct))),
                "places": there,
                "context": there,
                "popularity": len(holders),
            }
            paired = [sum(app in has[other] for other in holders) for app in has[user]]
            behind["similar_apps"] = max(behind["contacts"], there, *paired)
            speaking = {name for name in behind if item.contributions.get(name)}
            assert all(behind[name] >= 3 for name in speaking)
            seen |= speaking
    assert {"contacts", "places", "similar_apps"} <= seen
