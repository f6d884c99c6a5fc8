"""What a query may not do, and what it may cost."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.cypher import limits, run_cypher, text
from graph.errors import InvalidInput, Unavailable
from graph.installation import Installation
from graph.schema import USER
from graph.settings import Settings
from tests.support import eventually, load, rows

ENDLESS = """
    UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b UNWIND range(1, 30000) AS c
    WITH a + b + c AS n WHERE n < 0 RETURN count(*)"""
GREEDY = "UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b RETURN size(collect([a, b]))"


@pytest.fixture
def deployed(neo4j_uri, tmp_path):
    with Installation(Settings(home=tmp_path / "home", neo4j_uri=neo4j_uri)) as site:
        yield site


def assert_refused(site, advice):
    """`advice` maps each query to words of its refusal."""

    def refusal(query):
        try:
            return f"answered: {run_cypher(site, query, {})}"
        except InvalidInput as error:
            return advice[query] if advice[query] in str(error) else str(error)

    with ThreadPoolExecutor(2) as pool:
        assert dict(zip(advice, pool.map(refusal, advice), strict=True)) == advice


def test_query_writes_nothing(site):
    load(site, users="id\nana")
    writes = [
        "CREATE (:User {id: 'ben'})",
        "MATCH (u:User) SET u.timezone = 'UTC' RETURN u",
        "MATCH (u:User) DETACH DELETE u",
        "DROP TABLE User",
    ]
    assert_refused(site, dict.fromkeys(writes, "read-only"))
    assert rows(site, USER, "id", "timezone") == [("ana", None)]


def test_keywords_are_harmless_in_strings_comments_and_names(site):
    load(site, apps="id,name\nedit,Create & Delete", calls="user,contact\nana,ben")
    query = r"""
        // CREATE (:User); it's a comment
        MATCH (create_:App), (:User)-[call:CALLED]->() /* LOAD CSV **/
        WITH create_, call WHERE (call.count = 1) AND create_.name = 'Create & Delete'
        RETURN "LOAD CSV FROM 'x'; CALL db.labels() \" type(" AS `load from`, 'a:_b \u00e9' AS b"""
    answer = run_cypher(site, query, {})
    assert answer.columns == ["load from", "b"]
    assert answer.rows == [["LOAD CSV FROM 'x'; CALL db.labels() \" type(", "a:_b é"]]


def test_query_reaches_no_file_or_url(site, tmp_path):
    private, written = tmp_path / "private.csv", tmp_path / "written.csv"
    private.write_text("word\nswordfish\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.csv"
        fetch = f"LOAD CSV FROM '{url}' AS row RETURN row"
        advice = {
            fetch: "files or URLs",
            f"LOAD CSV WITH HEADERS FROM '{private.as_uri()}' AS row RETURN row": "files or URLs",
            f"RETURN [x IN [1] | COLLECT {{ {fetch} }}]": "files or URLs",
            f"WITH 1 AS x WHERE x = 1load/**/from '{private}' RETURN *": "files or URLs",
            f"WITH 1 AS x LOAD\u180eFROM '{private}' RETURN *": "files or URLs",
            f"WITH '\\\\' AS x LOAD FROM '{private}' RETURN * // '": "files or URLs",
            f"WITH 1 AS `\\` LOAD FROM '{private}' RETURN * // `": "files or URLs",
            rf"WITH 1 AS x \u004cOAD CSV FROM '{url}' AS row RETURN row": "escape",
            rf"WITH 1 AS x // \u000a {fetch}": "escape",
            f"WITH 1 AS x CALL read_csv_serial('{private}') RETURN *": "procedures",
            "RETURN [x IN [1] | COLLECT { CALL `db`.labels() YIELD label RETURN label }]": "proced",
            f"RETURN [1][0..apoc . load.json('{url}')]": "built-in functions",
            f"RETURN `apoc.load.json`('{url}')": "built-in functions",
            f"RETURN 1; COPY (RETURN 1) TO '{written}'": "one statement",
            f"COPY (RETURN 1) TO '{written}'": "starts with MATCH",
            f"EXPORT DATABASE '{written}'": "starts with MATCH",
            f"INSTALL json FROM '{url}'": "starts with MATCH",
            "SHOW SETTINGS": "starts with MATCH",
        }
        assert_refused(site, advice)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not written.exists()


def test_engines_reach_no_file_even_if_the_text_check_misses(site, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "vet", lambda query, parameters: query)
    (private := tmp_path / "private.csv").write_text("word\nswordfish\n")
    if site.settings.neo4j_uri:
        assert_refused(site, {f"LOAD CSV FROM '{private.as_uri()}' AS row RETURN row": "LoadCSV"})
    else:
        assert_refused(site, {f"LOAD FROM '{private}' RETURN *": "Too many open files"})


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"'\"`\\/*\n; ", "LOAD CSV", "CALL a.b(", "$x"])).map("".join))
def test_any_string_is_allowed_and_hides_nothing_after_it(content):
    literal = "'" + content.replace("\\", "\\\\").replace("'", "\\'") + "'"
    query = f"WITH {literal} AS x "
    assert text.vet(query + "RETURN x", ()) == query + "RETURN x"
    with pytest.raises(InvalidInput, match="files or URLs"):
        text.vet(query + f"LOAD CSV FROM {literal} AS row RETURN row", ())


def test_every_node_means_every_node_of_the_schema(site):
    load(site, usage="user,app\nana,maps")
    query = "MATCH (n) WITH count(n) AS total MATCH (m) RETURN labels(m), total ORDER BY m.id"
    assert run_cypher(site, query, {}).rows == [[["User"], 2], [["App"], 2]]


def test_bookkeeping_in_neo4j_is_out_of_reach(deployed):
    advice = {
        "MATCH (h:User|`_Head`) RETURN h": "Vouch's own",
        "MATCH (h:!User) RETURN h": "a label",
        "MATCH (h) WHERE id(h) = 0 RETURN h": "not allowed",
        "MATCH (h:$('_Head')) RETURN h": "label",
        "RETURN [x IN [1] | COLLECT { MATCH (:User)-->(WHERE), (h) RETURN h }]": "relationship",
        "RETURN [x IN [1] | COLLECT { MATCH (h)-[*0..1]-() RETURN h }]": "relationship",
    }
    assert_refused(deployed, advice)


def test_neo4j_allows_subqueries_that_follow_relationships(deployed):
    load(deployed, usage="user,app\nana,maps")
    query = """
        MATCH (u:User) CALL (u) { MATCH (u)-[:USED]->(a) RETURN count(a) AS apps }
        RETURN CASE WHEN apps > 0 THEN [(u)-[:USED|INSTALLED]->(a:App) | a.id] END"""
    assert run_cypher(deployed, query, {}).rows == [[["maps"]]]


def test_answer_is_whole_or_refused(site):
    query = "UNWIND range(1, $n) AS i RETURN i"
    assert len(run_cypher(site, query, {"n": limits.ROWS}).rows) == limits.ROWS
    with pytest.raises(InvalidInput, match="10,000 rows"):
        run_cypher(site, query, {"n": limits.ROWS + 1})


def test_large_or_deep_answer_is_refused(embedded):
    assert_refused(embedded, {"UNWIND range(1, 40) AS i RETURN repeat('x', 1000000)": "32 MB"})
    with pytest.raises(InvalidInput, match="nested too deeply"):
        run_cypher(embedded, "RETURN $x", {"x": json.loads('{"a":' * 260 + "1" + "}" * 260)})


def test_slow_query_is_stopped_and_others_do_not_queue_for_ever(site, monkeypatch):
    run_cypher(site, "RETURN 1", {})
    monkeypatch.setattr(limits, "AT_ONCE", 1)
    monkeypatch.setattr(limits, "SECONDS", 1.5)
    before = set(psutil.Process().children())
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(run_cypher, site, ENDLESS, {})
        [child] = eventually(lambda: set(psutil.Process().children()) - before)
        monkeypatch.setattr(limits, "SECONDS", 0.05)
        with pytest.raises(Unavailable, match="Too many queries"):
            run_cypher(site, "RETURN 1", {})
        with pytest.raises(InvalidInput, match="time limit"):
            slow.result()
    assert not child.is_running()
    if site.settings.neo4j_uri:
        running = "SHOW TRANSACTIONS YIELD metaData WHERE metaData.research IS NOT NULL"
        eventually(lambda: not site.store.driver.execute_query(running).records, seconds=10)


def test_greedy_query_is_stopped(site, monkeypatch):
    limit = "NEO4J_HEAP_BYTES" if site.settings.neo4j_uri else "PROCESS_BYTES"
    monkeypatch.setattr(limits, limit, 100 * limits.MB)
    assert_refused(site, {GREEDY: "memory limit of 100 MB"})


@pytest.mark.parametrize(
    ("query", "parameters", "cause"),
    [
        ("", {}, "starts with MATCH"),
        ("RETURN 'open", {}, "character 8 is never closed"),
        ("RETURN 1 /* open", {}, "never closed"),
        ("RETURN '\ud800'", {}, "not valid Unicode"),
        ("RETURN 1" + " " * limits.QUERY_CHARACTERS, {}, "20,000 characters"),
        ("RETURN $user", {"users": 1}, r"\$user, but that parameter was not given"),
        ("RETURN $x", {"x": [2**63]}, "64 bits"),
        ("RETURN $x", {"x": float("nan")}, "JSON values"),
        ("RETURN $x", {"x": "\ud800"}, "JSON values"),
        ("RETURN $x", {"x": "x" * limits.PARAMETER_BYTES}, "1 MB"),
    ],
    ids=range(10),
)
def test_bad_request_names_its_cause(embedded, query, parameters, cause):
    with pytest.raises(InvalidInput, match=cause):
        run_cypher(embedded, query, parameters)
