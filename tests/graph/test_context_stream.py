"""The `context` table, from a file or a request to every copy that is made of it."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from graph.access import personal_data
from graph.cypher import run_cypher
from graph.erasure import erase, remove_orphans
from graph.errors import InvalidInput
from graph.events import store_events
from graph.files import read
from graph.installation import Installation
from graph.pseudonyms import pseudonymised
from graph.retention import expire_events
from graph.schema import CONTEXT_EVENT, SENSED, SENSOR, USED
from graph.whole import read_whole
from tests.support import Api, load, rows, write_tables
from workers.evidence import read_contexts

HEADER = "user,time,key,value,end\n"
KOLKATA = "id,timezone\nann,Asia/Kolkata"


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def test_readings_count_once_in_any_order_and_spelling(site):
    lines = [f"ann,2026-03-{day:02} 09:00,WiFi,net {day % 3}," for day in range(1, 20)]
    load(site, context=HEADER + "\n".join([*lines, "ann,2026-03-01,Charging,TRUE,2026-03-02"]))
    before = [rows(site, shape) for shape in (SENSOR, SENSED, CONTEXT_EVENT)]
    load(
        site, context=HEADER + "\n".join(["ann,2026-03-01,charging,true,2 Mar 2026", *lines[::-1]])
    )
    assert [rows(site, shape) for shape in (SENSOR, SENSED, CONTEXT_EVENT)] == before
    assert (before[0], len(before[2])) == ([("charging",), ("wifi",)], 20)

    query = "MATCH (:User)-[e:CONTEXT_EVENT]->(:Sensor {id: 'charging'}) RETURN e.value, e.`end`"
    assert [list(row) for row in run_cypher(site, query, {}).rows] == [
        ["true", "2026-03-02T00:00:00.000Z"]
    ]


def test_an_end_is_read_on_the_same_clock_as_its_time(embedded):
    lines = [
        "ann,25/03/2026 09:00,a,x,03/04/2026 10:00",
        "ann,2026-03-01T04:00Z,b,x,2026-03-01 10:00",
    ]
    load(embedded, users=KOLKATA, context=HEADER + "\n".join(lines))
    load(
        embedded,
        context="user,Time (UTC),key,value,End (UTC)\nann,2026-03-01 9:00,c,x,2026-03-01 9:30",
    )
    assert rows(embedded, CONTEXT_EVENT, "target", "time", "end") == [
        ("a", utc("2026-03-25T03:30"), utc("2026-04-03T04:30")),
        ("b", utc("2026-03-01T04:00"), utc("2026-03-01T04:30")),
        ("c", utc("2026-03-01T09:00"), utc("2026-03-01T09:30")),
    ]


def test_an_end_before_its_time_is_refused(embedded, tmp_path):
    lines = ["ann,2026-03-02,a,x,2026-03-01", "ann,,a,x,", "ann,2026-03-02,a,,"]
    (reading,) = read([write_tables(tmp_path / "in", context=HEADER + "\n".join(lines))])
    assert reading.problems["message"].to_list() == [
        *("end is before time.", "time is missing.", "value is missing.")
    ]
    with pytest.raises(InvalidInput, match="row 2: end is before time"):
        load(embedded, users=KOLKATA, context=HEADER + "ann,2026-03-01T08:00Z,a,x,2026-03-01 10:00")
    event = {"type": "context", "user": "ann", "key": "a", "value": "x"}
    with pytest.raises(InvalidInput, match=r"events\[1\]: end is before time"):
        store_events(embedded, [event, event | {"end": "2020-01-01T00:00:00Z"}])
    assert rows(embedded, CONTEXT_EVENT) == []


def test_a_posted_reading_is_of_now_unless_it_is_a_planned_interval(embedded):
    event = {"type": "context", "user": "ann", "key": "a", "value": 3.0}
    later = {"time": "2090-01-01T00:00:00Z"}
    planned = later | {"key": "c", "end": "2090-01-08T00:00:00Z"}
    assert Api(embedded).post(event, event | later | {"key": "b"}, event | planned)["stored"] == 3
    stored = rows(embedded, CONTEXT_EVENT, "target", "value", "time")
    assert [(value, time <= datetime.now(UTC)) for _, value, time in stored] == [
        *(("3", True), ("3", True), ("3", False))
    ]


def test_a_stream_gives_nobody_away(embedded):
    shared = [f"{user},2026-03-01,wifi,eduroam," for user in ("ann", "bob", "cy")]
    own = ["ann,2026-03-02,wifi,Quill House,", "ann,2026-03-02,Quill's pump,on,"]
    numbers = ["ann,2026-03-02,caller,7700900123,", "ann,2026-03-02,note,ring +44 7700 900123,"]
    load(embedded, context=HEADER + "\n".join([*shared, *own, *numbers]))
    mine = str(personal_data(embedded.store, "ann")["context_event"])
    assert ("Quill House" in mine, "900123" in mine, mine.count("hash:")) == (True, False, 2)

    copy = pseudonymised(read_whole(embedded)).tables
    text = str([copy[shape].rows() for shape in (SENSOR, SENSED, CONTEXT_EVENT)]).lower()
    assert [word for word in ("quill", "ann", "hash:", "eduroam") if word in text] == ["eduroam"]
    assert set(copy[SENSED]["recent"].explode(empty_as_null=False)) == set(
        copy[CONTEXT_EVENT]["id"]
    )

    erase(embedded, "ann", "test")
    remove_orphans(embedded, embedded.store.write)
    load(embedded, context=HEADER + "\n".join(own))
    assert rows(embedded, SENSOR) == [("wifi",)]
    assert rows(embedded, CONTEXT_EVENT, "source") == [("bob",), ("cy",)]


def test_retention_keeps_an_old_interval_until_it_has_ended(embedded):
    soon = f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%d}"
    load(embedded, context=f"{HEADER}ann,2020-01-01,a,x,{soon}\nann,2020-01-01,b,x,2020-01-02")
    with Installation(embedded.settings.model_copy(update={"retention_days": 30})) as site:
        assert expire_events(site, site.store.write) == 1
    assert rows(embedded, CONTEXT_EVENT, "target") == [("a",)]


def test_lists_learn_from_readings_as_from_an_event_s_own_context(embedded):
    usage = (
        "user,app,time,count,mood\nann,maps,2026-03-01 10:00,2,\nann,chess,2026-03-01 11:00,1,glum"
    )
    load(embedded, usage=usage, context=HEADER + "ann,2026-03-01 09:00,mood,calm,")
    found = embedded.store.read(lambda tx: read_contexts(embedded, tx, tx.scan(USED)))
    moods = found.filter(pl.col("key") == "mood").select("app", "value", "count")
    assert sorted(moods.rows()) == [("chess", "glum", 1), ("maps", "calm", 2)]
