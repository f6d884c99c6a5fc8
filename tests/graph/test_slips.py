"""Android's inputs as people really save them, and slips that would hide a dangerous app."""

import csv
import io

import pytest

from graph.errors import InvalidInput
from graph.files import ReadOptions, read
from graph.files.apks import requested
from graph.files.sources import read_records
from graph.imports import run_import
from graph.preferences import Preferences
from graph.schema import INSTALLED
from graph.tables import APPS
from recommender.risk.catalogue import ACCESS
from server.reports.fleet.views import NOTE
from tests.support import Api, load, rows

LIST = "package:org.maps versionCode:3\npackage:/data/app/a==/base.apk=org.spy versionCode:9\n"
COMMAND = "adb shell pm list packages --show-versioncode\n"


@pytest.fixture
def saved(tmp_path):
    def saved(name, text, **options):
        (tmp_path / name).write_text(text)
        (reading,) = read([tmp_path / name], options=ReadOptions(**options))
        return reading

    return saved


@pytest.mark.parametrize(
    "text",
    [
        LIST.replace("\n", ""),
        LIST.replace("\n", " "),
        f"* daemon started successfully\n{LIST}".replace("\n", ""),
        f"C:\\platform-tools>{COMMAND}{LIST}\nC:\\platform-tools>",
        f"ann@desk:~$ {COMMAND}{LIST}ann@desk:~$ ",
    ],
)
def test_a_list_is_whole_without_its_line_breaks_or_with_the_terminal_around_it(saved, text):
    reading = saved("apps.txt", text, user="ann")
    assert reading.describe() == []
    assert reading.frame.select("app", "version").rows() == [
        ("org.maps", "code 3"),
        ("org.spy", "code 9"),
    ]


def test_a_second_command_and_a_locked_profile_are_not_passed_over(saved):
    twice = saved("phone.txt", f"$ {COMMAND}{LIST}" * 2, user="ann")
    assert twice.problems["row"].to_list() == [4]
    locked = "Error: java.lang.SecurityException: Shell does not have permission to access user 150"
    [problem] = saved("user=ann.txt", f"{locked}\n{LIST}").describe()
    assert "row 1" in problem
    assert "--user 0" in problem


@pytest.mark.parametrize(("name", "user"), [("ann.log", "ann"), ("ann.lee", "ann.lee")])
def test_a_files_suffix_is_no_part_of_its_owner(saved, name, user):
    assert set(saved(f"user={name}", LIST).frame["user"]) == {user}


def test_different_lists_for_one_device_are_not_merged(embedded, saved):
    first, copy = (saved(name, LIST, user="ann") for name in ("a.txt", "copy.txt"))
    other = saved("b.txt", "package:org.chess", user="ann")
    with pytest.raises(InvalidInput, match=r"a\.txt and b\.txt are different lists for one device"):
        run_import(embedded, [first, other])
    assert rows(embedded, INSTALLED) == []
    run_import(embedded, [first, copy, saved("user=ann,device=tablet.txt", "package:org.chess")])
    assert len(rows(embedded, INSTALLED)) == 3


@pytest.mark.parametrize(
    "entry",
    ["org.spy.*", "package:org.spy", "org.a, org.b", "org[.]spy", "https://a.b/org.spy", "a" * 64],
)
def test_a_blocklists_entry_that_could_match_no_package_is_a_bad_row(saved, entry):
    reading = saved("blocklist.csv", f'package\norg.spy\n"{entry}"\nSpy.io: Find Anyone\n')
    assert reading.problems.select("row", "field").rows() == [(3, "package")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("versions.csv", "app,version,version_code\na,1.0,1\nb,2.0,2\nTotal,,3"),
        ("versions.csv", "app,version,version_code\na,1.0,1\nb,2.0,7\nGrand total,2,"),
        ("blocklist.csv", "package,label\na,Spy\nb,Spy\nTotal,2"),
    ],
)
def test_a_closing_total_is_no_version_and_no_blocked_app(saved, name, text):
    assert saved(name, text).describe() == [f"{name}, row 4: is a row of totals. Remove it."]


def test_an_app_called_total_may_have_a_version(saved):
    assert saved("versions.csv", "app,permissions\na,none\nTotal,CAMERA").describe() == []


@pytest.mark.parametrize(
    "word",
    [
        *("READ_SMS**", "`READ_SMS`", "__READ_SMS__", "<b>READ_SMS</b>", "“READ_SMS”"),
        *("READ_SMS.", "-READ_SMS", "READ_SMS/SEND_SMS", "READ_SMS:granted", "android.permission."),
    ],
)
def test_markup_is_refused_and_not_taken_for_an_unknown_permission(saved, word):
    reading = saved("apps.csv", f"id,permissions\na,CAMERA\nb,{'INTERNET|' * 9}{word}")
    assert reading.problems["field"].to_list() == ["permissions"]
    assert reading.describe() == [
        f'apps.csv, row 3: permissions "{word}" is not a permission\'s name, such as SEND_SMS.'
    ]
    ceiling = saved("apps.csv", f"id,permissions,max_sdk\na,READ_SMS,{word}=18")
    assert ceiling.problems["field"].to_list() == ["max_sdk"]


@pytest.mark.parametrize(
    "name",
    ["${applicationId}.permission.C2D", ".permission.MAPS", "com.my-app.A$B", "de.bücher.x:READ"],
)
def test_an_apps_odd_name_for_its_own_permission_is_kept(saved, name):
    reading = saved("apps.csv", f"id,permissions\na,{name}")
    assert reading.frame["permissions"].to_list() == [[name]]


@pytest.mark.parametrize(
    "cell", ["{CAMERA,READ_SMS}", "('CAMERA', 'READ_SMS')", "* CAMERA\n* READ_SMS"]
)
def test_brackets_and_bullets_are_no_permissions(saved, cell):
    reading = saved("apps.csv", f'id,permissions\na,"{cell}"')
    assert reading.frame["permissions"].to_list() == [["CAMERA", "READ_SMS"]]


def test_no_name_that_an_apk_or_index_invents_is_refused():
    names = ["**READ_SMS**", "READ_SMS.", "-", "", ".", "-a", "android.permission.", "a." * 200]
    record = {"id": "a", **requested((name, 18) for name in names)}
    reading = read_records([record], APPS, "index")
    assert reading.describe() == []
    assert "READ_SMS" not in reading.frame["permissions"][0]


def test_a_fleet_table_with_no_rows_still_has_the_caveat(embedded):
    load(embedded, installs="user,app\nann,a")
    text = Api(embedded)("GET", "/v1/fleet/export").data.decode("utf-8-sig")
    [header] = csv.reader(io.StringIO(text))
    assert header[-2:] == ["note", NOTE]


def test_ruling_out_access_bars_its_stronger_forms_and_not_its_weaker_ones():
    assert Preferences(ruled_out=("storage",)).barred == {"storage", "all_files"}
    assert Preferences(ruled_out=("all_files",)).barred == {"all_files"}
    assert Preferences(ruled_out=tuple(ACCESS)).barred == set(ACCESS)


def test_a_file_given_to_the_wrong_command_is_told_where_to_go(vouch, tmp_path):
    for name in ("torch.apk", "torch.aab"):
        (tmp_path / name).write_bytes(b"PK\xff")
    assert "use `vouch risk`" in vouch("audit", tmp_path / "torch.apk", status=1).stderr
    refusal = vouch("risk", tmp_path / "torch.aab", status=1).stderr
    assert ".xapk" in refusal
    assert "vouch train" not in refusal
    with pytest.raises(InvalidInput, match="bundletool"):
        read([tmp_path / "torch.aab"])
