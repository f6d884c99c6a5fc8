import pytest

from graph.corrections import given, set_labels
from graph.errors import InvalidInput
from graph.schema import CATEGORY, IN_CATEGORY, IN_SEGMENT, PART_OF, SEGMENT
from tests.support import load, rows
from tests.workers.stand_in import run_job, with_settings
from workers.categories import read_taxonomy

TAXONOMY = """
["Café > Menus"]
description = "What there is to eat."
cues = ["lunch", "dish of the day"]

[Rota]
"""


def guesses(site):
    run_job(site, "classification")
    return dict(site.store.scan(IN_CATEGORY).filter("predicted").select("source", "target").rows())


def test_a_category_is_part_of_the_parent_that_it_spells(site):
    load(site, apps="id,category\na,Games > Chess\nb,Games > Go|Age>12\nc,A > B > C")
    run_job(site, "classification")
    assert rows(site, PART_OF, "source", "target") == [
        ("A > B > C", "A"),
        ("Games > Chess", "Games"),
        ("Games > Go", "Games"),
    ]


def test_the_default_taxonomy_and_its_guesses_go_when_labels_arrive(site):
    load(site, apps="id,name\na,Daily Sudoku\nb,Killer Sudoku\nc,Rain Forecast\nd,Wind Forecast")
    assert guesses(site)["b"] == "Games > Puzzle"
    assert ("Games > Puzzle", "Games") in rows(site, PART_OF, "source", "target")
    load(site, apps="id,category\na,Toys\nc,Sky")
    assert guesses(site) == {"b": "Toys", "d": "Sky"}
    assert rows(site, CATEGORY, "id") == [("Sky",), ("Toys",)]
    assert site.store.scan(PART_OF).is_empty()


def test_a_correction_stays_and_moves_the_apps_like_it(embedded):
    shelf = "a,Rain Radar,Sky\nb,Rain Map,Sky\nc,Sudoku,Toys\nd,Sudoku Pad,Toys"
    load(embedded, apps=f"id,name,category\n{shelf}\nx,Rain Zorblax Saga,\ny,Rain Zorblax Saga 2,")
    assert guesses(embedded) == {"x": "Sky", "y": "Sky"}
    set_labels(embedded.store, "x", given("Toys"), "test")
    assert guesses(embedded) == {"y": "Toys"}
    assert ("x", "Toys", False) in rows(embedded, IN_CATEGORY, "source", "target", "predicted")


def test_installs_and_uses_without_context_tell_an_audience(embedded):
    load(
        embedded,
        apps="id,category\na,Sky\nb,Sky\nc,Toys\nd,Toys\nx,\ny,",
        installs="user,app\nann,a\nann,b\nann,x",
        usage="user,app\nbob,c\nbob,d\nbob,y",
    )
    assert guesses(embedded) == {"x": "Sky", "y": "Toys"}


def test_the_segments_in_the_graph_are_evidence(embedded):
    crowd = dict(zip("abxcdy", "111222", strict=True))
    load(
        embedded,
        apps="id,category\na,Sky\nb,Sky\nc,Toys\nd,Toys\nx,\ny,",
        usage="user,app\n" + "\n".join(f"{app},{app}" for app in crowd),
    )
    assert len(set(guesses(embedded).values())) == 1

    def write(tx):
        for user, segment in crowd.items():
            tx.put(SEGMENT, id=segment)
            tx.put(IN_SEGMENT, source=user, target=segment)

    embedded.store.write(write)
    assert guesses(embedded) == {"x": "Sky", "y": "Toys"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_operators_taxonomy_replaces_the_default(embedded, tmp_path, encoding):
    (file := tmp_path / "own.toml").write_text(TAXONOMY, encoding, newline="\r\n")
    load(embedded, apps="id,name\na,Dish of the Day\nb,Ward Rotas\nc,Sudoku")
    assert guesses(with_settings(embedded, taxonomy=file)) == {"a": "Café > Menus", "b": "Rota"}


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (None, "No such file"),
        (b"[One]", "give 2 to 500 categories, not 1"),
        (b"[A]\n[B > C]", "line 2"),
        (b"[A]\n['B > C > D']", '"B > C > D" must be spelled'),
        (b"A = 1\n[B]", '"A" must be a table'),
        (b"[A]\ncue = []\n[B]", '"A" has "cue"'),
        (b"[A]\ncues = 'x'\n[B]", 'the cues of "A" must be a list'),
        (b"[A]\ndescription = 1\n[B]", 'the description of "A" must be text'),
        (TAXONOMY.encode("cp1252"), "save it as UTF-8"),
        pytest.param(b" " * 2**21, "over 1 MB", id="large"),
    ],
)
def test_a_faulty_taxonomy_is_refused_with_its_cause(tmp_path, content, fault):
    file = tmp_path / "own.toml"
    if content:
        file.write_bytes(content)
    with pytest.raises(InvalidInput, match=f"VOUCH_TAXONOMY, .*own.toml: .*{fault}"):
        read_taxonomy(file)
