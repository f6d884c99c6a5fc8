"""Versions, blocklists and people's preferences."""

from itertools import permutations

import polars as pl
import pytest

from graph.backup import read_backup
from graph.erasure import erase
from graph.errors import InvalidInput, NotFound
from graph.export import export
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.preferences import Preferences, preferences, set_preferences
from graph.records import BLOCK, LOG, VERSION
from graph.remarks import Remarks
from graph.safety import standings
from graph.schema import APP, REQUESTS
from graph.settings import Settings
from graph.verdicts import set_verdict
from graph.versions import installed_versions
from tests.support import load, rows, write_tables
from workers.backups import back_up, bring_back

HEADER = "id,version,version_code,permissions,max_sdk,target_sdk,signer,sha256"
KEY, OTHER, FILE = "a" * 64, "b" * 64, "c" * 64
FIRST = f"torch,1.0,1,CAMERA|READ_SMS,READ_SMS=18,30,{KEY},{FILE}"


def remarks(site, folder, **tables):
    readings = read([write_tables(folder, **tables)])
    told = Remarks(site.store, readings)
    run_import(site, readings)
    return told.lines()


@pytest.mark.parametrize(
    ("row", "change", "lapses"),
    [
        (f"2.0,2,CAMERA|READ_SMS,READ_SMS=18,33,{KEY},", None, False),
        (f"2.0,2,,,,{'d' * 40},", None, False),
        ("2.0,2,CAMERA|READ_SMS|SEND_SMS,READ_SMS=18,,,", "gains SEND_SMS", True),
        ("2.0,2,CAMERA|READ_SMS,,,,", "gains READ_SMS", True),
        ("2.0,2,CAMERA,,,,", "drops READ_SMS", True),
        (f"2.0,2,,,,{KEY}|{OTHER},", "has another signer", True),
        ("2.0,2,,,22,,", "targets an older Android", True),
    ],
)
def test_an_update_shows_its_difference_and_loses_a_benign_verdict(
    embedded, tmp_path, row, change, lapses
):
    load(embedded, apps=f"{HEADER}\n{FIRST}")
    set_verdict(embedded.store, "torch", "benign", "test")
    told = remarks(embedded, tmp_path / "in", apps=f"{HEADER}\ntorch,{row}")
    assert told == [f"torch: Since 1.0, it {change}. Its benign verdict has lapsed."] * lapses
    assert rows(embedded, APP, "verdict", "sha256") == [(None if lapses else "benign", None)]


def test_an_older_version_neither_replaces_the_newer_nor_clears_it(embedded, tmp_path):
    load(embedded, apps=f"{HEADER}\ntorch,2.0,2,SEND_SMS,,,,")
    told = remarks(embedded, tmp_path / "in", apps=f"{HEADER},verdict,name\n{FIRST},benign,Torch")
    assert told == ["torch: version code 1 is older than 2, which stays the current one."]
    assert rows(embedded, APP, "version", "verdict", "name") == [("2.0", None, "Torch")]
    assert rows(embedded, REQUESTS, "target") == [("SEND_SMS",)]


def test_versions_are_the_same_in_any_order_and_in_one_file_or_several(site, tmp_path):
    lines = [FIRST, "torch,2.0,2,none,,,,", "torch,3.0,3,SEND_SMS,,,,"]
    installs = pl.DataFrame({"app": "torch", "version": ["1.0", "code 2", "3", "9.9", None]})
    for n, order in enumerate([*permutations(lines), ["\n".join(lines)]]):
        for line in order:
            load(site, apps=f"{HEADER}\n{line}".replace("torch", f"torch{n}"))
        own = installs.with_columns(app=pl.lit(f"torch{n}"))
        known = site.store.read(lambda tx, own=own: installed_versions(tx, own))
        assert {text: (v.label, v.permissions, v.max_sdk) for (_, text), v in known.items()} == {
            "1.0": ("1.0", ("CAMERA", "READ_SMS"), ("READ_SMS=18",)),
            "3": ("3.0", ("SEND_SMS",), ()),
            "code 2": ("2.0", (), ()),
        }
        assert site.store.read(lambda tx, n=n: tx.one(APP, f"torch{n}"))["version"] == "3.0"


def test_two_accounts_of_one_file_add_up_and_do_not_undo_a_verdict(embedded):
    accounts = [f"{HEADER}\ntorch,1.0,1,{p},,,,{FILE}" for p in ("BIND_DEVICE_ADMIN", "CAMERA")]
    for n, account in enumerate(accounts * 2):
        load(embedded, apps=account)
        if n == 1:
            set_verdict(embedded.store, "torch", "benign", "test")
    assert rows(embedded, REQUESTS, "target") == [("BIND_DEVICE_ADMIN",), ("CAMERA",)]
    assert rows(embedded, APP, "verdict") == [("benign",)]


BLOCKLIST = f"""
    SHA256,Package Name,Certificate,App
    {FILE.upper()},,,Spy
    ,by.package,{":".join(["BB"] * 32)},Spy
    ,by.package,61ED377E85D386A8DFEE6B864BD85B0BFAA5AF81,Spy
"""
CATALOGUE = f"""
    id,signer,sha256,category
    by.hash,,{FILE},Tools
    by.signer,{OTHER},,Tools
    by.version,{KEY},,Tools
    test.key,61ed377e85d386a8dfee6b864bd85b0bfaa5af81,,Tools
"""


@pytest.mark.parametrize("step", [1, -1])
def test_a_blocklist_reaches_apps_that_came_before_it_or_come_after(site, step):
    tables = [("stalkerware", BLOCKLIST), ("apps", CATALOGUE)]
    for name, text in [*tables, ("versions", f"app,sha256\nby.version,{FILE}")][::step]:
        load(site, **{name: text})
    assert site.store.read(standings).select("id", "withheld", "listed").rows() == [
        ("by.hash", "malicious", True),
        ("by.package", "malicious", None),
        ("by.signer", "malicious", True),
        ("by.version", "malicious", True),
        ("test.key", None, True),
    ]


def test_only_an_administrator_clears_a_blocked_app_and_a_catalogue_leaves_it_so(embedded):
    load(embedded, blocklist=f"# one on each line\n{FILE}\n{OTHER} # a signer", apps=CATALOGUE)
    load(embedded, apps="id,verdict,permissions\nby.hash,benign,none")
    load(embedded, blocklist=f"sha256,withdrawn\n{FILE},yes")
    set_verdict(embedded.store, "by.signer", "benign", "test")
    load(embedded, apps=f"{CATALOGUE}    later,,{FILE},Tools")
    judged = embedded.store.scan(APP, ("id", "verdict")).drop_nulls().sort("id").rows()
    assert judged == [("by.hash", "malicious"), ("by.signer", "benign")]


def test_a_blocklist_refuses_a_harmless_app_and_a_digest_that_could_match_nothing(tmp_path):
    text = f"package,hash,verdict\na.b,,benign\n,{'f' * 32},\nc.d,,malicious"
    [reading] = read([write_tables(tmp_path, blocklist=text)])
    assert reading.problems.select("row", "field").rows() == [(2, "verdict"), (3, "sha256")]
    with pytest.raises(InvalidInput, match="no package, sha256 or signer column"):
        read([write_tables(tmp_path, blocklist="md5,seen\nf,today")])


@pytest.mark.parametrize("way", ["csv", "parquet", "backup"])
def test_versions_blocks_and_preferences_survive_export_and_backup(site, tmp_path, way):
    load(site, apps=f"{HEADER}\n{FIRST}", blocklist=BLOCKLIST)
    load(site, apps=f"{HEADER}\ntorch,2.0,2,CAMERA,CAMERA=9,,,\nmaps,1,1,none,,,,")
    load(site, apps="id,vouch_fault\nbroken.apk,it is damaged")
    load(
        site,
        apps=f"{HEADER}\ncleared,1,1,none,,,{OTHER},\nspy,1,1,none,,,{OTHER},",
        blocklist=OTHER,
    )
    set_verdict(site.store, "cleared", "benign", "test")
    load(site, users="id,caution,rule_out\nann,Strict,Location|camera\nbob,,")
    with Installation(Settings(home=tmp_path / "other")) as other:
        if way == "backup":
            back_up(site, tmp_path / "out")
            bring_back(other, read_backup(tmp_path / "out"))
        else:
            export(site, tmp_path / "out", way)
            run_import(other, read([tmp_path / "out"]))
        for shape in (APP, REQUESTS, VERSION, BLOCK):
            assert rows(other, shape) == rows(site, shape) != []
        assert other.store.read(preferences) == {
            "ann": Preferences("strict", ("camera", "location"))
        }


def test_preferences_are_logged_by_name_and_erased_with_the_person(site):
    load(site, users="id,caution,rule_out\nann,relaxed,camera\nann,strict,\nbob,,camera")
    load(site, users="id,rule_out\nbob,none")
    assert set_preferences(site, "ann", ruled_out=["microphone"]) == Preferences(
        "strict", ("microphone",)
    )
    assert set(site.store.read(preferences)) == {"ann"}
    entry = site.store.read(lambda tx: tx.log(0))[-1]
    assert (entry.kind, entry.data) == (
        "preferences",
        {"ann": {"caution": "strict", "ruled_out": ["microphone"]}},
    )
    erase(site, "ann", "test")
    assert "ann" not in str(rows(site, LOG))
    with pytest.raises(NotFound):
        set_preferences(site, "ann", "strict")
    with pytest.raises(InvalidInput, match="relaxed, normal, strict"):
        set_preferences(site, "bob", "timid")


@pytest.mark.parametrize(("table", "key"), [("apps", "id"), ("versions", "app")])
def test_a_signer_or_hash_that_could_match_no_blocklist_is_a_bad_row(tmp_path, table, key):
    sha1 = ":".join(["AB"] * 20)
    lines = [f"a,{sha1} | {'c' * 32},{'D' * 64}", "b,n/a,", "c,Acme Ltd,", f"d,,{sha1}"]
    text = "\n".join([f"{key},signer,sha256", *lines, f"e,,{'d' * 64}|{'e' * 63}"])
    (tmp_path / f"{table}.csv").write_text(text)
    (reading,) = read([tmp_path])
    good = [(["ab" * 20, "c" * 32], ["d" * 64]), (None, None)]
    assert reading.frame.select("signer", "sha256").rows() == good
    assert reading.problems["field"].to_list() == ["signer", "sha256", "sha256"]
