import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import neo4j
import pytest

from graph import schema
from graph.errors import InvalidInput
from graph.events import store_events
from graph.files import read
from graph.holdings import holdings
from graph.imports import between_imports, finish_imports, run_import, stage
from graph.installation import Installation
from graph.intake import Intake
from graph.schema import APP, CALLED, IN_CATEGORY, INSTALLED, IS, REQUESTS, USAGE_EVENT, USED
from graph.settings import Settings
from graph.verdicts import set_verdict
from tests.support import load, rows, write_tables

USAGE = """
user,app,time,seconds
ann,maps,2026-03-01T10:00:00Z,10
ann,maps,2026-03-01T10:00:00Z,10
ann,maps,2026-03-02T10:00:00Z,5
"""


def totals(site):
    return rows(site, USED, "source", "target", "count", "seconds")


def held(site):
    return sorted(site.store.read(holdings).select("source", "target").rows())


def test_importing_a_file_twice_counts_nothing_twice(site):
    load(site, usage=USAGE)
    load(site, usage=USAGE)
    assert totals(site) == [("ann", "maps", 3, 25)]
    assert [entry.kind for entry in site.store.read(lambda tx: tx.log(0))] == ["import"] * 2


def test_overlapping_exports_add_only_what_is_new(site):
    load(site, usage=USAGE)
    load(site, usage="user,app,time,seconds\nann,maps,1772445600,5\nann,maps,1772532000,1")
    assert totals(site) == [("ann", "maps", 4, 26)]


def test_rows_without_a_time_add_up_and_replace_the_earlier_total(site):
    load(site, usage=USAGE)
    load(site, usage="user,app,count\nann,maps,10\nann,maps,20")
    assert totals(site) == [("ann", "maps", 33, 25)]
    load(site, usage="user,app,count\nann,maps,7")
    assert totals(site) == [("ann", "maps", 10, 25)]


def test_a_blank_cell_leaves_the_stored_value(site):
    load(site, apps="id,name,category,permissions,maker\nmaps,Maps,Travel|Tools,CAMERA,Acme")
    load(site, apps="id,name,category,permissions,maker,size\nmaps,,,,,3")
    assert rows(site, APP, "name", "attributes") == [("Maps", ["maker=Acme", "size=3"])]
    assert rows(site, IN_CATEGORY, "target", "position") == [("Tools", 1), ("Travel", 0)]
    assert len(rows(site, REQUESTS)) == 1
    load(site, apps="id,permissions\nmaps,none")
    assert rows(site, REQUESTS) == []


def test_an_import_never_clears_a_malicious_verdict(site):
    load(site, apps="id,verdict\nspy,malicious")
    load(site, apps="id,verdict,permissions\nspy,benign,none")
    assert rows(site, APP, "verdict") == [("malicious",)]


def test_a_benign_verdict_holds_for_one_set_of_permissions(site):
    load(site, apps="id,permissions\ntorch,CAMERA|SEND_SMS")
    set_verdict(site.store, "torch", "benign", "test")
    load(site, apps="id,permissions\ntorch,android.permission.SEND_SMS|CAMERA")
    assert rows(site, APP, "verdict") == [("benign",)]
    load(site, apps="id,permissions\ntorch,CAMERA|SEND_SMS|READ_SMS")
    assert rows(site, APP, "verdict") == [(None,)]


def test_replace_takes_installs_as_those_users_whole_inventory(site):
    load(site, installs="user,app\nann,a\nann,b\nbob,a", usage="user,app\nann,a")
    load(site, installs="user,app\nann,b\nann,c", replace=True)
    assert held(site) == [("ann", "b"), ("ann", "c"), ("bob", "a")]
    load(site, installs="user,app\nann,a", replace=True)
    assert held(site) == [("ann", "a"), ("bob", "a")]


@pytest.mark.parametrize("order", [("users", "calls"), ("calls", "users")])
def test_a_contact_is_linked_to_its_user_whichever_comes_first(site, order):
    tables = {
        "users": "id,phone\nbob,+44 7700 900123\ncat,",
        "calls": "user,contact\nann,0044 (7700) 900-123\nann,cat\nann,the dentist",
    }
    for name in order:
        load(site, **{name: tables[name]})
    assert rows(site, IS, "target") == [("bob",), ("cat",)]
    assert len(rows(site, CALLED)) == 3


def test_no_phone_number_reaches_the_disk(embedded):
    load(
        embedded,
        users="id,phone,mobile\nbob,+447700900123,07700 900456",
        calls="user,contact,time\nann,+447700900789,2026-03-01T10:00Z",
    )
    store_events(embedded, [{"type": "call", "user": "ann", "contact": "+447700900321"}])
    stored = b"".join(path.read_bytes() for path in embedded.settings.home.glob("graph.*"))
    assert b"bob" in stored
    assert not [end for end in (b"900123", b"900456", b"900789", b"900321") if end in stored]


def test_another_secret_is_noticed(site):
    load(site, calls="user,contact\nann,bob")
    settings = Settings(**site.settings.model_dump() | {"secret": "x" * 32})
    with Installation(settings) as other, pytest.raises(InvalidInput, match="another secret"):
        load(other, calls="user,contact\nann,bob")


def test_a_time_without_an_offset_is_read_on_the_users_clock(site):
    load(
        site,
        users="id,timezone\nann,Asia/Tokyo",
        usage="user,app,time\nann,maps,2026-03-01 09:00\nbob,maps,2026-03-01 09:00",
    )
    assert rows(site, USAGE_EVENT, "source", "time", "utc_offset") == [
        ("ann", datetime(2026, 3, 1, 0, tzinfo=UTC), 540),
        ("bob", datetime(2026, 3, 1, 9, tzinfo=UTC), 0),
    ]


def test_an_interrupted_import_is_finished_before_a_job_reads(site, tmp_path, monkeypatch):
    monkeypatch.setattr(site.store, "batch_rows", 1)
    stage(site, read([write_tables(tmp_path / "in", usage=USAGE)]))

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finish_imports(site, interrupt)
    assert totals(site) == [("ann", "maps", 1, 10)]
    assert between_imports(site, lambda: totals(site)) == [("ann", "maps", 3, 25)]


@pytest.mark.parametrize("time", ["", "2026-03-01T10:00Z"])
@pytest.mark.parametrize("table", ["usage,app", "installs,app", "calls,contact", "visits,location"])
def test_every_table_is_applied_in_batches_that_keep_a_pair_together(
    embedded, tmp_path, table, time
):
    name, target = table.split(",")
    lines = "".join(f"u{n // 3},x,{time}\n" for n in range(30))
    files = write_tables(tmp_path / "in", **{name: f"user,{target},time\n{lines}"})
    embedded.store.batch_rows, sizes = 10, []
    run_import(embedded, read([files]), progress=lambda rows, _: sizes.append(rows))
    assert sizes[:-1] == ([10, 10, 10] if time and name != "installs" else [12, 9, 9])


@pytest.mark.early
def test_neo4j_looks_rows_up_by_index_even_when_it_plans_on_an_empty_graph(
    neo4j_uri, tmp_path, monkeypatch
):
    run, steps = neo4j.ManagedTransaction.run, set()

    def note(plan):
        steps.add(plan["operatorType"])
        for child in plan.get("children", ()):
            note(child)

    def explained(tx, query, values=None):
        if values:
            note(run(tx, f"EXPLAIN {query}", values).consume().plan)
        return run(tx, query, values)

    with Installation(Settings(home=tmp_path, neo4j_uri=neo4j_uri)) as site:
        site.store.prepare()
        site.store.driver.execute_query("CALL db.prepareForReplanning()")
        monkeypatch.setattr(neo4j.ManagedTransaction, "run", explained)
        apps = "".join(f"\n{n},Travel,INTERNET" for n in range(2500))
        load(site, apps=f"id,category,permissions{apps}", usage=USAGE)
    assert any("Seek" in step for step in steps)
    assert [step for step in steps if "Scan" in step] == []


@pytest.mark.parametrize(
    ("site", "seed"), [("sqlite", 0), ("sqlite", 1), ("sqlite", 2), ("neo4j", 0)], indirect=["site"]
)
def test_the_graph_depends_on_neither_row_order_nor_batches_nor_store(site, tmp_path, seed):
    pick = random.Random(seed)

    def line(*last):
        time = pick.choice(["", *(f"2026-03-0{day}T10:00Z" for day in range(1, 5))])
        return ",".join([pick.choice("abc"), pick.choice("xyz"), time, *map(pick.choice, last)])

    lines = {
        "usage": ["user,app,time,seconds,mood", *(line("123", "hs") for _ in range(40))],
        "installs": ["user,app,time,device,version", *(line("pt", "12") for _ in range(15))],
        "feedback": ["user,app,time,type", *(line(["dismiss", "click"]) for _ in range(9))],
        "visits": ["user,location,time", *(line() for _ in range(15))],
    }
    with Installation(Settings(home=tmp_path / "other")) as other:
        load(other, **{name: "\n".join(table) for name, table in lines.items()})
        site.store.batch_rows = 7
        shuffled = {name: [t[0], *pick.sample(t[1:], len(t) - 1)] for name, t in lines.items()}
        load(site, **{name: "\n".join(table) for name, table in shuffled.items()})
        for edge in schema.EDGES:
            assert rows(site, edge) == rows(other, edge), edge


def test_a_batch_of_events_is_stored_all_or_none(site):
    good = {"type": "install", "user": "ann", "app": "maps"}
    with pytest.raises(InvalidInput, match=r"events\[1\]: seconds"):
        store_events(site, [good, {"type": "usage", "user": "ann", "app": "x", "seconds": -1}])
    assert rows(site, INSTALLED) == []


def test_a_repeated_id_counts_once_and_an_unnamed_event_always_counts(site):
    event = {"type": "usage", "user": "ann", "app": "maps"}
    assert store_events(site, [event | {"id": "1"}, event | {"id": "1"}, event, event]) == 3
    assert store_events(site, [event | {"id": "1"}, event]) == 1
    assert totals(site) == [("ann", "maps", 4, 0)]


def test_two_people_may_give_their_events_the_same_id(site):
    events = [{"type": "install", "user": user, "app": "maps", "id": "1"} for user in "abc"]
    assert store_events(site, events[:2]) == 2
    assert store_events(site, events) == 1


@pytest.mark.parametrize(
    ("types", "has"),
    [
        (["install", "uninstall"], False),
        (["usage", "uninstall"], False),
        (["uninstall", "install"], True),
        (["install", "uninstall", "usage"], True),
    ],
)
def test_events_without_a_time_happen_in_the_order_given(site, types, has):
    store_events(site, [{"type": type, "user": "ann", "app": "maps"} for type in types])
    assert held(site) == [("ann", "maps")] * has


def test_a_verdict_column_that_is_left_as_it_was_does_not_clear_new_permissions(site):
    load(site, apps="id,permissions,verdict\ntorch,CAMERA,benign")
    assert rows(site, APP, "verdict") == [("benign",)]
    for _ in range(2):
        load(site, apps="id,permissions,verdict\ntorch,CAMERA|SEND_SMS,benign")
        assert rows(site, APP, "verdict") == [(None,)]
    for verdict in ("benign", None):
        set_verdict(site.store, "torch", verdict, "test")
        load(site, apps="id,permissions,verdict\ntorch,CAMERA|SEND_SMS,benign")
        assert rows(site, APP, "verdict") == [(verdict,)]
    load(site, apps="id,verdict\ntorch,malicious")
    assert rows(site, APP, "verdict") == [("malicious",)]


@pytest.mark.parametrize(
    ("apps", "listed"),
    [
        ("id,name,verdict\na,A,malicious\nb,B,benign", None),
        ("id,category,verdict\na,Spyware,malicious", None),
        ("id,verdict\na,malicious\nb,", True),
        ("id,permissions,verdict\na,none,benign", True),
    ],
)
def test_a_file_of_verdicts_is_no_catalogue(embedded, apps, listed):
    load(embedded, apps=apps)
    assert set(rows(embedded, APP, "listed")) == {(listed,)}


def test_an_inventory_cannot_skip_a_row(embedded, tmp_path):
    load(embedded, installs="user,app\nann,a\nann,b")
    readings = read([write_tables(tmp_path / "in", installs="user,app,time\nann,a,\nann,b,soon")])
    with pytest.raises(InvalidInput, match=r"row 3: .* would count as uninstalled"):
        stage(embedded, readings, replace=True)
    with pytest.raises(InvalidInput, match="Only installs"):
        load(embedded, usage="user,app\nann,a", replace=True)
    assert held(embedded) == [("ann", "a"), ("ann", "b")]


def test_two_files_that_disagree_about_a_total_are_refused(embedded):
    first = "user,app,count\nann,maps,2\nann,maps,3\nann,chess,1"
    with pytest.raises(InvalidInput, match=r"usage_1.csv, row 2 and usage_2.csv, row 3 give"):
        load(embedded, usage_1=first, usage_2="user,app,count\nbob,maps,1\nann,maps,3")
    load(embedded, usage_1=first, usage_2="user,app,count\nann,maps,5")
    assert totals(embedded) == [("ann", "chess", 1, 0), ("ann", "maps", 5, 0)]


@pytest.mark.parametrize(
    ("column", "text", "is_hashed"),
    [
        ("to", "447700900321", True),
        ("note", "07700 900321", True),
        ("note", "call +44 (0)7700 900321 at 10:30.", True),
        ("note", "try (555) 010-0321.", True),
        ("note", "0161-496-0321", True),
        ("relationship", "Mum on +447700900321", True),
        ("valid_from", "2026-03-21", False),
        ("note", "01-02-2026 10:30:21", False),
        ("note", "01 02 2026 10:30", False),
        ("note", "+51.4900321", False),
        ("note", "0.0123456321", False),
        ("note", "1772440321", False),
        ("note", "2026-03-04T09:30:00.000321+05:30", False),
    ],
)
def test_a_number_in_another_column_is_hashed_and_other_digits_are_kept(
    embedded, column, text, is_hashed
):
    load(embedded, calls=f"user,contact,time,{column}\nann,Mum,2026-03-01T10:00Z,{text}")
    stored = str(rows(embedded, schema.CALL_EVENT, "context", "relationship"))
    assert ("hash:" in stored, text in stored) == (is_hashed, not is_hashed)
    assert not (is_hashed and "0321" in re.sub("hash:[0-9a-f]{32}", "", stored))


@pytest.mark.parametrize("time", ["2090-01-01", "2090-01-01T00:00+02:00"])
def test_an_event_from_a_clock_in_the_future_does_not_overrule_later_ones(embedded, time):
    wrong = {"type": "uninstall", "user": "ann", "app": "maps", "time": time}
    assert [store_events(embedded, [wrong]) for _ in range(2)] == [1, 0]
    store_events(embedded, [{"type": "install", "user": "ann", "app": "maps"}])
    assert held(embedded) == [("ann", "maps")]


def test_words_do_not_pass_for_harmless_permissions(tmp_path):
    cells = ["unknown", "Send SMS messages", "read your contacts", "CAMERA SEND_SMS", "camera, sms"]
    apps = "id,permissions\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    [reading] = read([write_tables(tmp_path, apps=apps)])
    assert reading.problems["row"].to_list() == [3, 4]
    assert reading.frame["permissions"].to_list() == [
        None,
        ["CAMERA", "SEND_SMS"],
        ["CAMERA", "SMS"],
    ]


def test_batches_that_arrive_together_each_count_their_own_new_events(site):
    intake = Intake(site)

    def post(n):
        events = [{"type": "usage", "user": "ann", "app": "maps", "id": id} for id in ("all", n)]
        try:
            return intake.store([*events, {"type": "visit", "user": "ann"}] if n == 7 else events)
        except InvalidInput:
            return "refused"

    with ThreadPoolExecutor(8) as threads:
        outcomes = Counter(threads.map(post, range(24)))
    assert outcomes == {2: 1, 1: 22, "refused": 1}
    assert totals(site) == [("ann", "maps", 24, 0)]
    assert site.store.head()["position"] < 23, "some shared a transaction"
