from dataclasses import replace
from math import log1p

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recommender.affinity.table import affinities
from recommender.evidence import Evidence
from tests.recommender.worlds import CATEGORIES, crowd, frame, shuffled, town, world

APPS = {"chess": "Games", "pulse": "Health", "atlas": "Maps", "daily": "News"}


def affinity(evidence, user="me"):
    """Category → (own, places, contacts)."""
    rows = affinities(evidence).filter(user=user).select("category", "own", "places", "contacts")
    return {name: tuple(round(part, 4) for part in parts) for name, *parts in rows.rows()}


def test_affinity_is_own_use_plus_places_plus_contacts():
    """Nobody has enough apps to hide one, so both weights keep their default of a half.

    A: Maps 1/2, News 1/2. UL·L: Health (1 + 1 + 1/2) / 3. IU·A: Games (1 + 1 + 1/2) / 3.
    The other half of the third patient and of the third friend is nobody else's, so it is left out.
    """
    friends = {"f1": "chess", "f2": "chess", "f3": "chess pulse"}
    patients = {"p1": "pulse", "p2": "pulse", "p3": "pulse chess"}
    evidence = world(
        {"me": "atlas daily"} | friends | patients,
        apps=APPS,
        calls={"me": "f1 f2 f3"},
        visits=dict.fromkeys(["me", *patients], "hospital"),
    )
    assert affinity(evidence) == {
        "Maps": (0.5, 0, 0),
        "News": (0.5, 0, 0),
        "Health": (0, round(5 / 12, 4), 0),
        "Games": (0, 0, round(5 / 12, 4)),
    }


def test_time_spent_counts_by_its_logarithm():
    usage = frame("usage", [{"user": "me", "app": "chess", "count": 2, "seconds": 3600.0}])
    found = affinity(world({"me": "chess daily"}, apps=APPS, usage=usage))
    played = 1 + log1p(2 + 60)
    assert found["Games"][0] == round(played / (played + 1), 4)


def test_an_app_is_split_among_its_categories():
    found = affinity(world({"me": "chess walk"}, apps=APPS | {"walk": "Games Health"}))
    assert found == {"Games": (0.75, 0, 0), "Health": (0.25, 0, 0)}


def test_categories_that_differ_in_letter_case_are_one():
    apps = {"chess": "Games", "go": "Games", "dice": "GAMES"}
    assert affinity(world({"me": "chess dice"}, apps=apps)) == {"Games": (1, 0, 0)}


def test_places_count_by_the_logarithm_of_visits():
    has = crowd("p", 3, "pulse") | crowd("g", 3, "chess")
    rows = [{"user": user, "location": app, "count": 1} for user, app in has.items()]
    rows += [{"user": "me", "location": "pulse", "count": 7}]
    rows += [{"user": "me", "location": "chess", "count": 1}]
    found = affinity(replace(world(has | {"me": ""}, apps=APPS), visits=frame("visits", rows)))
    assert found == {"Health": (0, 0.375, 0), "Games": (0, 0.125, 0)}  # log 8 = 3 · log 2


def test_a_call_links_both_ends():
    has = crowd("f", 3, "chess")
    assert affinity(world(has, apps=APPS, calls=crowd("f", 3, "me"))) == {"Games": (0, 0, 0.5)}


@pytest.mark.parametrize("others", [1, 2, 3])
@pytest.mark.parametrize("link", ["calls", "visits"])
@pytest.mark.parametrize("mine", ["", "daily", "pulse"])
def test_a_pool_needs_three_other_people(others, link, mine):
    near = crowd("near", others, "pulse")
    links = {"calls": {"me": " ".join(near)}, "visits": dict.fromkeys(["me", *near], "clinic")}
    has = near | crowd("far", 5, "pulse") | {"me": mine}
    _, *pooled = affinity(world(has, apps=APPS, **{link: links[link]})).get("Health", (0, 0, 0))
    assert sum(pooled) == (0.5 if others == 3 else 0)


def test_an_only_contact_is_hidden_among_their_own_contacts():
    def mine(theirs):
        has = {"only": theirs} | crowd("f", 3, "chess") | crowd("far", 5, "pulse atlas")
        return affinity(world(has, apps=APPS, calls={"only": "me f0 f1 f2"}))

    assert mine("pulse") == mine("atlas") == {"Games": (0, 0, 0.375)}


def test_parts_add_up_and_the_favourite_comes_first():
    found = affinities(town(1))
    assert (found["own"] + found["places"] + found["contacts"] == found["score"]).all()
    firsts = found.group_by("user").first().select("user", "category").rows()
    right = [name == CATEGORIES[int(user.removeprefix("person")) % 6] for user, name in firsts]
    assert len(right) == 150
    assert sum(right) >= 145


@pytest.mark.parametrize("seed", range(3))
def test_row_order_does_not_change_affinities(seed):
    evidence = town(seed)
    assert_frame_equal(affinities(shuffled(evidence, seed)), affinities(evidence), check_exact=True)


@pytest.mark.parametrize(
    "evidence", [Evidence.of(), world({"me": ""}), world({"me": "chess"}), world(apps=APPS)]
)
def test_nothing_to_go_by_gives_an_empty_frame_with_every_column(evidence):
    numbers = dict.fromkeys(["score", "own", "places", "contacts"], pl.Float64)
    schema = {"user": pl.String, "category": pl.String} | numbers
    assert_frame_equal(affinities(evidence), pl.DataFrame(schema=schema))
