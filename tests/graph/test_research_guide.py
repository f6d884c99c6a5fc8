"""The researcher's guide is run as written."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from graph.cypher import limits, run_cypher
from graph.cypher.picture import draw
from graph.installation import Installation
from graph.schema import APP, EDGES, NODES
from graph.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = (DOCS / "research.md").read_text()
QUERIES = re.findall(r"```cypher\n(.*?)```", GUIDE, re.DOTALL)
SCRIPTS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)


@pytest.fixture(scope="module")
def sample(tmp_path_factory, sample_home):
    """The generated sample, trained, on the embedded store."""
    home = shutil.copytree(sample_home, tmp_path_factory.mktemp("guide") / "home")
    with Installation(Settings(home=home)) as site:
        yield site


@pytest.fixture(scope="module")
def embedded_answers(sample):
    return answers(sample)


def answers(site):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda query: run_cypher(site, query, {}), QUERIES))


def test_fifteen_queries_find_something_in_the_sample(embedded_answers):
    assert len(embedded_answers) == 15
    for query, answer in zip(QUERIES, embedded_answers, strict=True):
        assert len(answer.rows) > 1, query
        assert None not in answer.rows[0], query


@pytest.mark.late
def test_neo4j_gives_the_same_answers_and_the_scripts_read_it(
    neo4j_uri, sample, embedded_answers, tmp_path
):
    with Installation(Settings(home=tmp_path / "home", neo4j_uri=neo4j_uri)) as site:
        for shape in (*NODES, *EDGES):
            for rows in sample.store.scan(shape).iter_slices(site.store.batch_rows):
                site.store.write(lambda tx, shape=shape, rows=rows: tx.upsert(shape, rows))
        assert answers(site) == embedded_answers

    risky = sorted(sample.store.scan(APP).filter(risk_level="high")["id"])
    assert risky
    assert len(SCRIPTS) == 3
    for script in SCRIPTS:
        done = subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"NEO4J_URI": neo4j_uri, "NEO4J_PASSWORD": "unchecked"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert re.findall(r"^\w+\.\S+", done.stdout, re.MULTILINE) == risky


def test_guide_lists_every_property():
    for shape in (*NODES, *EDGES):
        listed = re.search(rf"^\| `{shape}` \|(.*?)\|", GUIDE, re.MULTILINE)[1]
        assert set(re.findall(r"`(\w+)`", listed)) == shape.columns.keys() - {"source", "target"}


def test_guide_states_the_limits():
    sizes = (
        limits.ANSWER_BYTES,
        limits.PROCESS_BYTES,
        limits.NEO4J_HEAP_BYTES,
        limits.PARAMETER_BYTES,
    )
    for stated in (
        f"time | {limits.SECONDS:g} seconds",
        f"rows | {limits.ROWS:,};",
        f"| {limits.QUERY_CHARACTERS:,} characters",
        f"at once | {limits.AT_ONCE} ",
        *(f"| {size // limits.MB:,} MB" for size in sizes),
    ):
        assert stated in GUIDE


def test_picture_is_up_to_date():
    advice = "Run: python -m graph.cypher.picture > docs/schema.svg"
    assert (DOCS / "schema.svg").read_text() == draw() + "\n", advice


def test_no_arrow_in_the_picture_crosses_a_box():
    picture = ElementTree.fromstring(draw())
    arrows, boxes = picture.findall("{*}line"), picture.findall("{*}rect")
    assert (len(arrows), len(boxes)) == (len(EDGES), len(NODES))
    for arrow in arrows:
        left, right = sorted(int(arrow.get(end)) for end in ("x1", "x2"))
        for box in boxes:
            x, y, width, height = (int(box.get(name)) for name in ("x", "y", "width", "height"))
            assert not (y <= int(arrow.get("y1")) <= y + height and left < x + width and x < right)
