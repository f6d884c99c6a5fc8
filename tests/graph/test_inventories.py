import pytest

from graph.access import personal_data
from graph.backup import read_backup
from graph.erasure import erase
from graph.errors import InvalidInput
from graph.events import store_events
from graph.export import export
from graph.files import ReadOptions, read
from graph.imports import run_import
from graph.installation import Installation
from graph.inventories import inventory_changes
from graph.records import INVENTORY
from graph.schema import INSTALLED
from graph.settings import Settings
from tests.support import load, rows
from workers.backups import back_up

LINES = """* daemon started successfully
package:android
package:/data/app/~~Qx-1==/org.example.maps-b_2==/base.apk=org.example.maps
package:org.example.chess  installer=com.android.vending
package:/system/app/A B/A.apk=org.example.go versionCode:12  installer=null uid:10123,1010123
"""


def take(site, folder, *packages, name="user=ann,device=phone.txt"):
    (folder / name).write_text("".join(f"package:{each}\n" for each in packages))
    run_import(site, read([folder / name]))


def changes(site):
    found = site.store.read(inventory_changes)
    return found.select("user", "device", "app", "change", "before", "version").rows()


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\r\n"), ("utf-16", "\r\n")]
)
def test_a_list_of_packages_reads_the_same_with_any_options_and_from_any_shell(
    tmp_path, encoding, end
):
    (file := tmp_path / "phone.txt").write_bytes(LINES.replace("\n", end).encode(encoding))
    [reading] = read([file], options=ReadOptions(user="ann"))
    assert reading.describe() == []
    assert reading.frame.select("user", "app", "version").rows() == [
        ("ann", "android", None),
        ("ann", "org.example.maps", None),
        ("ann", "org.example.chess", None),
        ("ann", "org.example.go", "code 12"),
    ]


def test_a_list_needs_an_owner_and_can_skip_no_line(embedded, tmp_path):
    (file := tmp_path / "phone.txt").write_text(LINES + "error: device offline\n")
    with pytest.raises(InvalidInput, match="not whose they are"):
        read([file])
    with pytest.raises(InvalidInput, match=r"row 6: is not a line.*can skip no rows"):
        run_import(embedded, read([file], options=ReadOptions(user="ann")))


def test_an_inventory_replaces_one_device_and_says_what_changed(site, embedded, tmp_path):
    load(site, installs="user,app,device\nann,gone,tablet\nbob,kept,phone")
    take(site, tmp_path, "kept versionCode:1", "gone", "newer versionCode:1")
    assert changes(site) == []
    take(site, tmp_path, "kept versionCode:1", "new", "newer versionCode:2")
    store_events(site, [{"type": "install", "user": "ann", "app": "live", "device": "phone"}])
    assert changes(site) == [
        ("ann", "phone", "gone", "removed", None, None),
        ("ann", "phone", "live", "added", None, None),
        ("ann", "phone", "new", "added", None, None),
        ("ann", "phone", "newer", "updated", "code 1", "code 2"),
    ]
    assert ("ann", "gone", "tablet") in rows(site, INSTALLED, *INSTALLED.key)
    export(site, tmp_path / "out")
    run_import(embedded, read([tmp_path / "out"]))
    assert rows(embedded, INSTALLED) == rows(site, INSTALLED)

    for _ in range(2):
        take(site, tmp_path, "kept")
    assert changes(site) == []


def test_a_table_that_replaces_is_compared_with_the_installs_before_it(site):
    load(site, installs="user,app,device,version\nann,a,phone,1.0\nann,b,tablet,\nbob,a,,")
    load(site, installs="user,app,device,version\nann,a,phone,1.1", replace=True)
    assert changes(site) == [
        ("ann", "phone", "a", "updated", "1.0", "1.1"),
        ("ann", "tablet", "b", "removed", None, None),
    ]


def test_inventories_are_backed_up_exported_and_erased_with_their_person(site, tmp_path):
    take(site, tmp_path, "old versionCode:1")
    take(site, tmp_path, "new")
    [device] = personal_data(site.store, "ann")["inventories"]
    assert (device["earlier"], device["apps"]) == (
        [{"app": "old", "version": "code 1"}],
        [{"app": "new", "version": None}],
    )
    for research in (False, True):
        back_up(site, tmp_path / "backup", research=research)
        assert read_backup(tmp_path / "backup").tables[INVENTORY].height == (not research)
    erase(site, "ann", "test")
    take(site, tmp_path, "new")
    assert rows(site, INVENTORY) == []


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_carries_what_changed_but_undoes_no_later_inventory(site, tmp_path, suffix):
    take(site, tmp_path, "old", "kept versionCode:1")
    take(site, tmp_path, "new", "kept versionCode:2")
    take(site, tmp_path, "chess", name="user=bob.txt")
    export(site, tmp_path / "out", suffix)
    with Installation(Settings(home=tmp_path / "other")) as other:
        assert run_import(other, read([tmp_path / "out"])) == 0
        assert rows(other, INVENTORY) == rows(site, INVENTORY)
        assert changes(other) == changes(site) != []
    take(site, tmp_path, "newer")
    erase(site, "bob", "test")
    kept = rows(site, INVENTORY)
    run_import(site, read([tmp_path / "out"]))
    assert rows(site, INVENTORY) == kept
