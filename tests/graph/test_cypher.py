"""Answers, and their freshness."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from random import Random

import pytest

from graph.cypher import Answer, discard_copy, run_cypher
from graph.erasure import erase
from graph.errors import InvalidInput, Unavailable
from graph.files import read
from graph.imports import finish_imports, stage
from graph.installation import Installation
from graph.schema import EDGES, LIKES, NODES
from graph.settings import Settings
from graph.shapes import Type
from tests.support import free_port, load, write_tables
from workers.queue import claim, request_run

APPS = "id,name,category,offered,colour\nmaps,Cartes é,Travel,true,red"
USAGE = "user,app,time,seconds\nana,maps,2026-03-02T10:00:00.250+02:00,1.5"


def one(site, query, **parameters):
    [[value]] = run_cypher(site, query, parameters).rows
    return value


def copies(site):
    files = (site.settings.home / "cypher").rglob("*")
    return {file: file.stat().st_mtime_ns for file in files if file.is_file() and file.read_bytes()}


def test_nodes_relationships_paths_and_times_have_one_form(site):
    load(site, apps=APPS, usage=USAGE)
    query = """
        MATCH p = (:User)-[r:USED]->(a:App)-[chain:IN_CATEGORY*1..1]->(c:Category)
        OPTIONAL MATCH absent = (a)-[:REQUESTS]->(:Permission)
        RETURN a, r, chain, p, absent, {at: [r.first]} AS nested, type(r) AS type,
               labels(c) AS labels"""
    answer = run_cypher(site, query, {})
    [row] = [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]

    time = "2026-03-02T08:00:00.250Z"
    about = {"name": "Cartes é", "listed": True, "offered": True, "attributes": ["colour=red"]}
    assert row["a"] == {"label": "App", "properties": {"id": "maps", **about}}
    total = {"count": 1, "first": time, "last": time, "seconds": 1.5}
    assert row["r"] == {"type": "USED", "source": "ana", "target": "maps", "properties": total}
    assert [(r["source"], r["target"]) for r in row["chain"]] == [("maps", "Travel")]
    assert [node["properties"]["id"] for node in row["p"]["nodes"]] == ["ana", "maps", "Travel"]
    assert row["p"]["relationships"] == [row["r"], *row["chain"]]
    assert (row["absent"], row["nested"]) == (None, {"at": [time]})
    assert (row["type"], row["labels"]) == ("USED", ["Category"])


def test_parameters_and_numbers_mean_the_same_on_both_stores(site):
    load(site, apps=APPS, usage=USAGE)
    query = """
        MATCH (u:User)-[r:USED]->(:App)
        WHERE u.id IN $ids AND ($nobody IS NULL OR u.id = $nobody)
        RETURN $n * $n - $less AS square, datetime($time) AS time, $map.half AS half,
               $text AS text, $empty AS empty, sum(r.count) AS total, 0.0 / 0.0 AS nan
        LIMIT $n"""
    text = "' RETURN 1 // $n"
    parameters = {"ids": ["ana"], "nobody": None, "n": 100, "less": -1, "empty": [], "text": text}
    parameters |= {"time": "2026-03-02T10:00:00+02:00", "map": {"half": 0.5}, "unused": [1, "a"]}
    [row] = run_cypher(site, query, parameters).rows
    assert repr(row) == repr([10_001, "2026-03-02T08:00:00.000Z", 0.5, text, [], 1, None])


def test_copy_holds_every_value_of_every_label_and_relationship(embedded):
    random, ids = Random(1), ["007", "7", "é 😀", "NULL", "a'\"\\\n"]
    choices = {
        Type.TEXT: [*ids, "", " ", "x" * 300_000],
        Type.INT: [0, -1, 2**63 - 1],
        Type.FLOAT: [0.1, -1e300],
        Type.BOOL: [True, False],
        Type.TIME: [datetime(year, 2, 3, 4, 5, 6, 7000, UTC) for year in (1969, 2026)],
        Type.TEXTS: [[], [""], ids],
    }
    expected = []
    for shape in (*NODES, *EDGES):
        rows = [
            {name: random.choice([*choices[kind], None]) for name, kind in shape.columns.items()}
            | dict.fromkeys({*shape.key, *shape.columns.keys() & {"source", "target"}}, id)
            for id in ids
        ]
        embedded.store.write(lambda tx, s=shape, rows=rows: tx.upsert(s, s.frame(rows)))
        expected += [(shape.name, {k: v for k, v in r.items() if v is not None}) for r in rows]

    nodes = run_cypher(embedded, "MATCH (n) RETURN n", {}).rows
    edges = run_cypher(embedded, "MATCH ()-[r]->() RETURN r", {}).rows
    found = [(n["label"], n["properties"]) for [n] in nodes]
    found += [(r.pop("type"), r.pop("properties") | r) for [r] in edges]

    def spelled(entity):
        text = json.dumps(entity, sort_keys=True, default=lambda t: f"{t:%FT%T}.007Z")
        return text.replace("x" * 300_000, "long")

    assert sorted(map(spelled, found)) == sorted(map(spelled, expected))


def test_empty_graph_gives_columns_and_no_rows(site):
    assert run_cypher(site, "MATCH (n) RETURN n LIMIT 25;", {}) == Answer(["n"], [])


def test_wrong_query_is_told_where(site):
    with pytest.raises(InvalidInput, match=r"line:? 2\b"):
        run_cypher(site, "MATCH (u:User) /* a\n comment */ RETRUN u", {})


def test_columns_must_differ_in_name(site):
    with pytest.raises(InvalidInput, match="same name"):
        run_cypher(site, "RETURN 1 AS a, 2 AS a", {})


def test_store_that_is_away_is_unavailable(tmp_path):
    settings = Settings(home=tmp_path, neo4j_uri=f"bolt://127.0.0.1:{free_port()}")
    with Installation(settings) as site, pytest.raises(Unavailable):
        run_cypher(site, "RETURN 1", {})


def test_query_sees_batches_of_an_unfinished_import(embedded, tmp_path):
    embedded.store.batch_rows = 2
    stage(embedded, read([write_tables(tmp_path / "in", users="id\nana\nben")]))
    seen = []

    def count(*_):
        if len(seen) < 2:
            seen.append(one(embedded, "MATCH (u:User) RETURN count(*)"))

    finish_imports(embedded, count)
    assert seen == [1, 2]


def test_query_sees_what_a_running_job_wrote(embedded):
    load(embedded, apps=APPS, usage=USAGE)
    request_run(embedded.store)
    lease = claim(embedded, "worker")
    for score in (1.0, 2.0):
        lease.write(lambda tx, n=score: tx.put(LIKES, source="ana", target="Travel", score=n))
        assert one(embedded, "MATCH ()-[l:LIKES]->() RETURN l.score") == score


def test_copy_is_shared_until_something_changes_and_keeps_no_erased_person(embedded):
    load(embedded, users="id\nana\nzebedee-quill")
    query = "MATCH (u:User) RETURN count(*)"
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(lambda _: one(embedded, query), range(5))) == [2] * 5
    made = copies(embedded)
    with Installation(embedded.settings) as another:
        assert one(another, query) == 2
    assert copies(embedded) == made != {}

    erase(embedded, "zebedee-quill", "test")
    discard_copy(embedded)
    assert copies(embedded) == {}
    assert one(embedded, query) == 1


def test_damaged_copy_is_made_again(embedded):
    load(embedded, users="id\nana")
    query = "MATCH (u:User) RETURN u.id"
    one(embedded, query)
    max(copies(embedded), key=lambda file: file.stat().st_size).write_bytes(b"damage" * 1000)
    with pytest.raises(Unavailable, match="damaged"):
        one(embedded, query)
    assert one(embedded, query) == "ana"


def test_importing_the_package_loads_no_engine():
    code = "import sys, graph.cypher; print({'ladybug', 'neo4j', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
