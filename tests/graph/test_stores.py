"""The contract that both stores keep."""

import threading
from datetime import UTC, datetime

import polars as pl
import pytest

from graph import migrations
from graph.errors import InvalidInput, Unavailable
from graph.installation import Installation
from graph.schema import APP, INSTALLED, USAGE_EVENT, USED, USER
from graph.settings import Settings
from graph.shapes import Edge, Type
from graph.stores.base import SHAPES
from tests.support import free_port, rows

SAMPLES = {
    Type.TEXT: "007 \"é\" '☃' `x` \\ \n",
    Type.INT: 2**40,
    Type.FLOAT: 0.1,
    Type.BOOL: False,
    Type.TIME: datetime(2026, 3, 4, 5, 6, 7, 8000, UTC),
    Type.TEXTS: ["a=b", 'null"}', ""],
    Type.BYTES: b"\0\xff",
}


@pytest.fixture
def store(site):
    def seed(tx):
        tx.ensure(USER, pl.Series(["ann", "bob"]))
        tx.ensure(APP, pl.Series(["007", "7"]))

    site.store.write(seed)
    return site.store


def test_every_shape_gives_back_what_it_was_given(site):
    for shape in (shape for shape in SHAPES if shape.name != "_Head"):
        row = {name: SAMPLES[kind] for name, kind in shape.columns.items()}
        site.store.write(lambda tx, shape=shape, row=row: tx.put(shape, **row))
        assert site.store.scan(shape).to_dicts() == [row]

        kept = {*shape.key, *(("source", "target") if isinstance(shape, Edge) else ())}
        blank = {name: value if name in kept else None for name, value in row.items()}
        site.store.write(lambda tx, shape=shape, blank=blank: tx.put(shape, **blank))
        assert site.store.scan(shape).to_dicts() == [blank]


def test_an_empty_scan_has_the_declared_types(site):
    for shape in SHAPES:
        assert dict(site.store.scan(shape).schema) == shape.schema()


def test_upsert_sets_only_the_columns_that_it_is_given(site, store):
    store.write(lambda tx: tx.put(APP, id="007", name="Bond", version="1"))
    store.write(lambda tx: tx.put(APP, id="007", version="2"))
    assert rows(site, APP, "id", "name", "version") == [("007", "Bond", "2"), ("7", None, None)]


def test_an_edge_without_both_its_nodes_is_left_out(site, store):
    pairs = pl.DataFrame({"source": ["ann", "eve", "bob"], "target": ["7", "7", "gone"]})
    store.write(lambda tx: tx.upsert(USED, pairs))
    assert rows(site, USED, "source", "target") == [("ann", "7")]
    assert store.read(lambda tx: tx.count(USER)) == 2


def test_edges_are_found_by_either_end_or_by_their_key(store):
    edges = [("ann", "7", "phone"), ("ann", "7", "tablet"), ("bob", "007", "")]
    frame = pl.DataFrame(edges, INSTALLED.key, orient="row")
    store.write(lambda tx: tx.upsert(INSTALLED, frame))

    def found(read):
        return sorted(store.read(read).select(INSTALLED.key).rows())

    assert found(lambda tx: tx.neighbours(INSTALLED, ["ann", "ann", "eve"])) == edges[:2]
    assert found(lambda tx: tx.find(INSTALLED, "target", ["007"])) == edges[2:]
    assert found(lambda tx: tx.get(INSTALLED, frame[1])) == edges[1:2]
    assert found(lambda tx: tx.neighbours(INSTALLED, [])) == []


def test_deleting_a_node_takes_its_edges(site, store):
    for user in ("ann", "bob"):
        store.write(lambda tx, user=user: tx.put(USAGE_EVENT, id=user, source=user, target="7"))
    store.write(lambda tx: tx.remove(USER, "id", ["ann"]))
    assert rows(site, USAGE_EVENT, "id") == [("bob",)]
    store.write(lambda tx: tx.remove(USAGE_EVENT, "id", ["bob"]))
    assert rows(site, USAGE_EVENT, "id") == []
    assert rows(site, USER, "id") == [("bob",)]


def test_a_failed_write_leaves_neither_data_nor_a_log_entry(site, store):
    def fail(tx):
        tx.put(USER, id="eve")
        tx.append("events")
        raise KeyError

    with pytest.raises(KeyError):
        store.write(fail)
    assert rows(site, USER, "id") == [("ann",), ("bob",)]
    assert store.read(lambda tx: tx.log(0)) == []


def test_the_log_is_numbered_in_commit_order_without_gaps(store):
    def count_up(tx):
        number = (tx.one(APP, "7")["popularity"] or 0) + 1
        tx.put(APP, id="7", popularity=number)
        tx.append("count", number)

    def writer():
        for _ in range(10):
            store.write(count_up)

    threads = [threading.Thread(target=writer) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    log = store.read(lambda tx: tx.log(0))
    assert [(entry.position, entry.data) for entry in log] == [(n, n) for n in range(1, 41)]
    assert [entry.position for entry in store.read(lambda tx: tx.log(37, limit=2))] == [38, 39]


def test_a_newer_format_is_refused_by_name(site, store):
    store.write(lambda tx: tx.set_head(format=99))
    with Installation(site.settings) as later, pytest.raises(InvalidInput, match="format 99"):
        later.store.head()


def test_a_migration_runs_once_and_whole(site, store, monkeypatch):
    def rename(tx):
        tx.put(APP, id="7", name=(tx.one(APP, "7")["name"] or "") + "migrated")

    def fail(tx):
        raise KeyError

    before = migrations.current_format()
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, rename, fail])
    with Installation(site.settings) as later, pytest.raises(KeyError):
        later.store.head()
    assert store.head()["format"] == before

    migrations.STEPS.pop()
    for _ in range(2):
        with Installation(site.settings) as later:
            assert later.store.head()["format"] == before + 1
    assert store.read(lambda tx: tx.one(APP, "7"))["name"] == "migrated"


def test_a_store_that_is_away_says_so(tmp_path):
    settings = Settings(home=tmp_path, neo4j_uri=f"bolt://127.0.0.1:{free_port()}")
    with Installation(settings) as site, pytest.raises(Unavailable, match="cannot be reached"):
        site.store.head()
