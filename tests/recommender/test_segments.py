from dataclasses import replace

import polars as pl
import pytest

from recommender.segments.table import segments
from tests.recommender.worlds import CATEGORIES, crowd, shuffled, town, world


@pytest.mark.parametrize("kinds", [3, 6])
def test_the_number_of_segments_follows_the_data(kinds):
    whole = town(0, people=240)
    kind = pl.col("user").str.strip_prefix("person").cast(int) % 6
    kept = {name: getattr(whole, name).filter(kind < kinds) for name in ("usage", "installs")}
    groups, members = segments(replace(whole, **kept))
    assert sorted(name.split()[0].rstrip(",") for name in groups["name"]) == [*CATEGORIES[:kinds]]
    assert members.group_by("segment").agg(kind.n_unique())["user"].max() == 1
    assert groups["size"].to_list() == sorted(members["segment"].value_counts()["count"])[::-1]


def test_row_order_changes_nothing():
    for one, other in zip(segments(town(1)), segments(shuffled(town(1), 1)), strict=True):
        assert one.equals(other)


def test_context_tells_apart_people_with_the_same_apps():
    people = crowd("owl", 20, "night") | crowd("lark", 21, "morning")
    uses = [(user, "chess", "daypart", part) for user, part in people.items()]
    groups, _ = segments(world(uses=uses, has=dict.fromkeys(people, "chess")))
    assert groups.rows() == [("1", "Mixed, in the morning", 21), ("2", "Mixed, at night", 20)]


def test_a_name_falls_back_on_apps_but_never_on_a_rare_or_unlisted_one():
    has = crowd("a", 21, "chess secret") | crowd("b", 20, "pulse") | {"b0": "pulse rare"}
    assert segments(world(has, unoffered="secret"))[0]["name"].to_list() == ["Chess", "Pulse"]


@pytest.mark.parametrize("has", [{}, crowd("few", 9, "a b"), crowd("twin", 50, "a b")])
def test_too_few_people_or_identical_ones_form_none(has):
    assert [part.height for part in segments(world(has))] == [0, 0]
