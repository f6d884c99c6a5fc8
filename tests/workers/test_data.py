"""Export, backup, the research copy and retention."""

import zipfile
from datetime import UTC, datetime

import orjson
import pytest

from graph import schema, whole
from graph.access import personal_data
from graph.backup import read_backup
from graph.erasure import erase
from graph.errors import InvalidInput, Unavailable
from graph.events import store_events
from graph.export import export
from graph.files import read
from graph.holdings import holdings
from graph.imports import run_import
from graph.installation import Installation
from graph.keys import create_key, list_keys
from graph.records import APP_LIST, EVALUATION
from graph.schema import EVENTS, USAGE_EVENT, USED, USER
from graph.settings import Settings
from graph.verdicts import set_verdict
from tests.support import Api, every_list, load, rows, train
from workers.backups import back_up, bring_back
from workers.doctor import examine

AWKWARD = {
    "apps": """
        id,name,category,permissions,verdict,offered,maker
        007,"=1+1, ""quoted""\",Tools|Games,CAMERA|INTERNET,benign,,Acme
        7,NA,,none,,false,
        -x,,Games,,malicious,,
    """,
    "users": "id,phone,timezone\nann,+447700900123,Asia/Kolkata\nbob,,\nidle,,",
    "locations": "id,name,lat,lon\npark,The Park,51.234,-0.001",
    "usage": """
        user,app,time,count,seconds,location,weather
        ann,007,2020-03-01 10:00:00.123,1,1.234,park,rain
        ann,007,2020-03-01T10:00-03:30,,,,
        ann,007,,5,,,sun
        bob,sideloaded,2020-03-02T00:00Z,,,home,
        bob,7,2020-03-01T00:00Z,,,,
        bob,7,2020-03-03T00:00Z,,,,
    """,
    "installs": "user,app,device,time\nann,7,phone,2020-01-01T00:00Z\nbob,007,,\nbob,-x,,",
    "calls": "user,contact,time\nbob,00447700900123,\nann,bob,2020-03-01T10:00Z\nann,dentist,",
    "visits": "user,location,time\nann,park,\nbob,park,2020-03-01T10:00Z",
    "context": """
        user,time,key,value,end,source
        ann,2020-03-01 09:00,WiFi,Ann's attic,2020-03-01 11:00:00.5,scan
        bob,2020-03-01T10:00-03:30,charging,TRUE,,
    """,
    "feedback": "user,app,type,time\nann,-x,dismiss,\nbob,7,uninstall,2020-03-02T00:00Z",
}


@pytest.fixture
def awkward(site):
    load(site, **AWKWARD)
    load(site, apps="id,verdict\nnever.listed,malicious")
    load(site, installs="user,app\nbob,007", replace=True)
    return site


def keeping(site, days):
    return Installation(site.settings.model_copy(update={"retention_days": days}))


def graph_of(site):
    return {shape.name: rows(site, shape) for shape in (*schema.NODES, *schema.EDGES)}


def meaning_of(site):
    """What does not depend on the installation's hashing key."""
    calls = site.store.scan(schema.CALLED).join(
        site.store.scan(schema.IS), left_on="target", right_on="source", how="left"
    )
    same = (schema.APP, schema.LOCATION, schema.IN_CATEGORY, schema.REQUESTS, USAGE_EVENT)
    same += (schema.CONTEXT_EVENT,)
    return {
        **{shape.name: rows(site, shape) for shape in (*same, schema.INSTALLED, schema.DISMISSED)},
        "users": rows(site, USER, "id", "timezone"),
        "used": rows(site, USED, "source", "target", "count", "seconds", "undated"),
        "visited": rows(site, schema.VISITED, "source", "target", "count"),
        "calls": sorted(calls.select("source", "target_right", "count").rows(), key=repr),
        "held": sorted(site.store.read(holdings).rows()),
    }


@pytest.mark.parametrize(
    ("site", "suffix", "days"),
    [
        *(("sqlite", suffix, None) for suffix in ("csv", "jsonl", "parquet")),
        ("sqlite", "csv", 30),
        ("neo4j", "csv", 30),
        ("neo4j", "parquet", None),
    ],
    indirect=["site"],
)
def test_an_export_imports_as_the_same_graph(awkward, embedded, tmp_path, suffix, days):
    train(keeping(awkward, days))
    export(awkward, tmp_path / "out", suffix)
    readings = read([tmp_path / "out"])
    assert [line for reading in readings for line in reading.describe()] == []
    run_import(embedded, readings)
    train(embedded)
    before = meaning_of(awkward)
    assert meaning_of(embedded) == before

    run_import(awkward, readings)
    assert meaning_of(awkward) == before, "importing it where it came from counts nothing twice"


def test_export_then_import_gives_the_same_recommendations(trained, embedded, tmp_path):
    export(trained, tmp_path / "out")
    run_import(embedded, read([tmp_path / "out"]))
    train(embedded)
    assert every_list(embedded) == every_list(trained)


def test_an_export_never_mixes_with_other_files(trained, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "usage.csv").write_text("mine")
    with pytest.raises(InvalidInput, match="not an empty folder"):
        export(trained, tmp_path / "out")
    with pytest.raises(InvalidInput, match="not a backup"):
        back_up(trained, tmp_path / "out" / "usage.csv")
    assert (tmp_path / "out" / "usage.csv").read_text() == "mine"


def test_a_backup_moves_everything_from_either_store(awkward, embedded, tmp_path):
    erase(awkward, "idle", "test")
    train(awkward)
    key = create_key(awkward, "service", "shop", "test")[1]
    store_events(awkward, [{"type": "dismiss", "user": "ann", "app": "007"}])
    back_up(awkward, file := tmp_path / "backup")
    assert file.stat().st_mode & 0o777 == 0o600

    api = Api(embedded)
    assert api("POST", "/v1/restore", data=file.read_bytes()).status_code == 204
    assert graph_of(embedded) == graph_of(awkward)
    assert every_list(embedded) == every_list(awkward)
    assert api("GET", "/v1/jobs", key=key).status_code == 200
    assert len(list_keys(embedded)) == 2
    load(embedded, **AWKWARD)
    assert rows(embedded, schema.CALLED) == rows(awkward, schema.CALLED)
    assert ("idle",) not in rows(embedded, USER, "id")


def test_segments_lists_and_evaluations_are_backed_up_and_erasure_reaches_segments(
    awkward, embedded, tmp_path
):
    def write(tx):
        tx.put(schema.SEGMENT, id="1", name="Rare taste", size=2)
        for user in ("ann", "bob"):
            tx.put(schema.IN_SEGMENT, source=user, target="1")
        tx.put(schema.PART_OF, source="Games", target="Tools")
        tx.put(APP_LIST, id="kids", apps=["007"])
        tx.put(EVALUATION, id="last", report="{}")

    awkward.store.write(write)
    assert personal_data(awkward.store, "ann")["in_segment"] == [{"segment": "1"}]
    erase(awkward, "ann", "test")
    back_up(awkward, file := tmp_path / "backup")
    bring_back(embedded, read_backup(file))
    assert rows(embedded, schema.IN_SEGMENT) == [("bob", "1")]
    for shape in (schema.SEGMENT, schema.PART_OF, APP_LIST, EVALUATION):
        assert rows(embedded, shape) == rows(awkward, shape) != []

    back_up(awkward, file, research=True)
    copy = read_backup(file).tables
    assert copy[schema.SEGMENT].rows() == [("1", None, 2)]
    assert copy[schema.IN_SEGMENT]["source"].str.starts_with("user-").to_list() == [True]
    assert copy[APP_LIST].is_empty()


def test_a_backup_restores_into_either_store_and_a_cut_restore_can_be_rerun(
    site, embedded, tmp_path
):
    load(embedded, **AWKWARD)
    train(embedded)
    back_up(embedded, file := tmp_path / "backup")
    done = []

    def interrupt(rows):
        done.append(rows)
        if sum(done) > 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bring_back(site, read_backup(file), interrupt)
    with Installation(site.settings) as other, pytest.raises(Unavailable, match="restore"):
        other.store.head()
    bring_back(site, read_backup(file))
    assert graph_of(site) == graph_of(embedded)
    assert every_list(site) == every_list(embedded)


def test_a_move_to_neo4j_leaves_no_old_store_in_the_new_home(neo4j_uri, embedded, tmp_path):
    load(embedded, **AWKWARD)
    back_up(embedded, file := tmp_path / "backup")
    with Installation(Settings(home=embedded.settings.home, neo4j_uri=neo4j_uri)) as site:
        with pytest.raises(InvalidInput, match="Set VOUCH_HOME to a new folder"):
            bring_back(site, read_backup(file))
        assert rows(site, USER) == []
        assert any("erasures do not reach" in finding.detail for finding in examine(site))


def test_a_restore_refuses_a_store_with_data_a_damaged_file_and_a_newer_format(awkward, tmp_path):
    back_up(awkward, file := tmp_path / "backup")
    before = graph_of(awkward)
    with pytest.raises(InvalidInput, match="holds data"):
        bring_back(awkward, read_backup(file))
    assert graph_of(awkward) == before

    data = file.read_bytes()
    for broken in (data[:-100], data.replace(b"PAR1", b"PAR2")):
        file.write_bytes(broken)
        with pytest.raises(InvalidInput, match=r"damaged|cut short"):
            read_backup(file)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("vouch.json", orjson.dumps({"format": 99}))
    with pytest.raises(InvalidInput, match="format 99"):
        read_backup(file)


def test_a_copy_is_of_one_moment_although_writes_go_on(awkward, monkeypatch):
    scan, writes = awkward.store.scan, iter(range(1000))

    def scan_then_write(shape, columns=None):
        found, n = scan(shape, columns), next(writes)
        if shape in whole.KEPT:
            events = [
                {"type": "usage", "user": "ann", "app": "007", "location": f"place{n}"},
                {"type": "install", "user": f"new{n}", "app": f"app{n}"},
                {"type": "call", "user": "bob", "contact": f"new{n + 1}"},
            ]
            store_events(awkward, events)
            set_verdict(awkward.store, "7", ("benign", "malicious")[n % 2], "test")
        return found

    monkeypatch.setattr(awkward.store, "scan", scan_then_write)
    copy = whole.read_whole(awkward)
    monkeypatch.undo()
    for shape, frame in copy.items():
        assert sorted(frame.rows(), key=repr) == rows(awkward, shape), shape


def test_a_research_copy_keeps_the_shape_and_names_nobody(trained, tmp_path):
    load(
        trained,
        users="id,nickname\nalice,private-nickname",
        locations="id,name,lat\nprivate-house,private-address,12.3456",
        usage="""
            user,app,time,location,note,id
            alice,org.example.dosewise,2026-03-01T10:00Z,private-house,private-note,private-id
            alice,org.example.dosewise,,private-house,private-total,
            alice,private-app,,,,
        """,
        installs="user,app,device\nalice,org.example.dosewise,private-device",
        calls="user,contact,relationship\nalice,somebody,private-relationship",
    )
    create_key(trained, "admin", "", "test")
    back_up(trained, file := tmp_path / "research", research=True)
    backup = read_backup(file)
    with Installation(Settings(home=tmp_path / "lab")) as lab:
        bring_back(lab, backup)
        copy, original = graph_of(lab), graph_of(trained)
        assert list_keys(lab) == []
    sizes = {name: len(original[name]) for name in original} | {"Rule": 0, "HAS_RULE": 0}
    assert original["Rule"] and {name: len(copy[name]) for name in copy} == sizes
    text = str([frame.rows() for frame in backup.tables.values()])
    secrets = ("private-", "'alice'", "12.3456", original["Contact"][0][0], original["User"][0][1])
    assert [secret for secret in secrets if secret in text] == []
    assert "St Brannock" in text
    assert (backup.key != trained.secret.key, backup.snapshot) == (True, {})


def test_retention_removes_old_events_and_keeps_the_totals(awkward):
    store_events(awkward, [{"type": "usage", "user": "ann", "app": "007"}])
    kept = ("source", "target", "count", "first", "last")
    totals = [rows(awkward, edge, *kept) for edge in (USED, schema.CALLED, schema.VISITED)]
    held = meaning_of(awkward)["held"]
    train(keeping(awkward, 30))
    for _ in range(2):
        times = [time for edge in EVENTS for (time,) in rows(awkward, edge, "time")]
        assert [(datetime.now(UTC) - time).days for time in times] == [0]
        assert [rows(awkward, e, *kept) for e in (USED, schema.CALLED, schema.VISITED)] == totals
        assert meaning_of(awkward)["held"] == held
        load(awkward, **{name: AWKWARD[name] for name in ("usage", "calls", "visits", "context")})
