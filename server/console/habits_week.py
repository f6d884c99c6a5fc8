"""A person's timetable, as the console lays it out."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from recommender.rules.conditions import Facts
from recommender.rules.week import TIME
from server.habits.answers import Answer, timetable
from server.habits.rulebook import Rulebook
from server.live.catalogue import Catalogue
from workers.habits.records import readable

_CROWDED = 56  # stretches in a week


def week(book: Rulebook, catalogue: Catalogue, goal: str, facts: Facts) -> dict[str, Any]:
    """Rules that are possible wherever none decides are told once, as `anytime`."""
    stretches = timetable(book, catalogue, goal, facts)
    cited = {rule["id"] for stretch in stretches for rule in stretch["possible"]}
    undecided = [stretch for stretch in stretches if stretch["source"] != "rule"]
    anytime = undecided[0]["possible"] if undecided else []
    for stretch in undecided:
        anytime = [rule for rule in anytime if rule in stretch["possible"]]
    for stretch in stretches:
        stretch["possible"] = [
            rule for rule in stretch["possible"] if _is_news(rule, stretch, anytime)
        ]
    shown = _joined(stretches) if len(stretches) > _CROWDED else stretches
    return {
        "days": {day: [*those] for day, those in groupby(shown, itemgetter("day"))},
        "anytime": anytime,
        "needs": {id: _needs(book, id, facts) for id in cited},
        "is_blank": not cited and all(stretch["source"] == "none" for stretch in stretches),
    }


def _is_news(possible: Answer, stretch: Answer, anytime: list[Answer]) -> bool:
    if stretch["source"] == "rule":
        return bool(possible["activity"] != stretch["activity"])
    return possible not in anytime


def _joined(stretches: list[Answer]) -> Iterator[Answer]:
    """Neighbours that differ only in what is possible become one, which has them `folded`."""
    for _, run in groupby(stretches, itemgetter("day", "activity", "rule", "confidence")):
        pieces = [*run]
        folded = [piece for piece in pieces if piece["possible"]]
        yield pieces[0] | {"end": pieces[-1]["end"], "possible": [], "folded": folded}


def _needs(book: Rulebook, id: str, facts: Facts) -> str:
    """A rule's conditions, less those that the time and the facts settle."""
    tests = readable(book.rules[id].rule, book.numbers).conditions
    open_tests = [test for test in tests if test.attribute not in (TIME, *facts)]
    return " and ".join(map(str, open_tests or tests))
