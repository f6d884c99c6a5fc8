"""APKs and phones' lists through the command line, HTTP and the reports."""

import hashlib
from pathlib import Path

import polars as pl

from graph.android import limits
from graph.installation import Installation
from graph.safety import standings
from graph.schema import INSTALLED
from graph.settings import Settings
from graph.verdicts import set_verdict
from server.reports.versions import installed_standings, with_updates
from tests.graph.apks import apk, uses
from tests.support import Api, load, rows, train

TORCH = "org.example.torch"
GREED = ("INTERNET", "READ_SMS", "SEND_SMS", "READ_CONTACTS")
TOOLS = "id,category,permissions\n" + "".join(f"tool{n},Tools,VIBRATE\n" for n in range(30))


def test_risk_scores_files_in_an_empty_home_and_stores_nothing(vouch, tmp_path):
    files = {"tame.apk": apk(), "greedy.apk": apk(uses(*GREED), code=2), "bad.apk": b"PK"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    found = vouch.table("risk", *(tmp_path / name for name in files))
    assert [(Path(row["file"]).name, row["version"], row["level"]) for row in found] == [
        ("tame.apk", "1.0", "low"),
        ("greedy.apk", "2.0", "high"),
        ("bad.apk", "", "high"),
    ]
    with Installation(Settings(home=vouch.home)) as site:
        assert site.store.head()["position"] == 0


def test_a_file_gets_the_score_that_importing_it_would_give_unless_it_is_blocked(vouch, tmp_path):
    (file := tmp_path / "torch.apk").write_bytes(apk(uses("CAMERA", "READ_CONTACTS"), code=2))
    (spy := tmp_path / "spy.apk").write_bytes(apk(package="org.example.spy", signer=b"spy"))
    with Installation(Settings(home=vouch.home)) as site:
        load(site, apps=f"{TOOLS}{TORCH},Tools,CAMERA", blocklist=hashlib.sha1(b"spy").hexdigest())
        torch, blocked = vouch.table("risk", file, spy)
        assert (blocked["level"], blocked["withheld"]) == ("malicious", "malicious")
        assert torch["update"] == "As updated, it gains READ_CONTACTS"

        answer = Api(site)("POST", "/v1/imports?name=torch.apk", data=file.read_bytes())
        assert answer.json["notes"] == [f"{TORCH}: {torch['update']}."]
        train(site)
        stored = with_updates(site.store, site.store.read(standings).filter(id=TORCH))
    for name in ("score", "level", "reason", "update"):
        assert str(stored[name].item()) == torch[name]


def test_an_installed_version_has_its_own_risk_and_no_share_in_anothers_verdict(embedded):
    header = "id,category,version,version_code,permissions"
    load(embedded, apps=TOOLS, apps_old=f"{header}\n{TORCH},Tools,1.0,1,{'|'.join(GREED)}")
    load(embedded, apps=f"{header}\n{TORCH},Tools,2.0,2,none")
    train(embedded)
    set_verdict(embedded.store, TORCH, "benign", "test")
    installs = pl.DataFrame({"app": TORCH, "version": ["code 1", "2.0", "3.0", None]})
    found = installed_standings(embedded.store, installs)
    assert found.select("version", "level", "verdict", "exact").rows() == [
        (None, "low", "benign", False),
        ("2.0", "low", "benign", True),
        ("3.0", "low", "benign", False),
        ("code 1", "high", None, True),
    ]


def test_a_phones_list_is_uploaded_with_its_owner(embedded):
    api, path = Api(embedded), "/v1/imports?name=phone.txt"
    assert "not whose" in api("POST", path, data=b"package:a.b").json["detail"]
    for data in (b"package:a.b", b"package:c.d"):
        answer = api("POST", f"{path}&user=ann&device=pixel", data=data)
    assert answer.json["notes"] == ["Since the last inventory: 1 added, 1 removed."]
    assert rows(embedded, INSTALLED, *INSTALLED.key) == [("ann", "c.d", "pixel")]


def test_the_guide_states_the_limits():
    guide = (Path(__file__).parents[2] / "docs/android.md").read_text()
    for stated in (
        f"| {limits.SECONDS} seconds",
        f"| {limits.SPARE_BYTES // limits.MB} MB",
        f"| {limits.APK_BYTES // limits.MB:,} MB; {limits.PERMISSIONS:,} permissions",
        f"| {limits.BUNDLE_PARTS} APKs; {limits.BUNDLE_EXPANSION} times",
    ):
        assert stated in guide


def test_a_misspelt_kind_of_access_is_refused_by_the_command_and_over_http(vouch, tmp_path):
    (file := tmp_path / "users.csv").write_text("id,rule_out\nann,camera\nbob,read_smss")
    said = 'rule_out "read_smss" is not a kind of access, such as read_sms'
    assert said in vouch("import", file, status=1).stderr
    with Installation(Settings(home=vouch.home)) as site:
        answer = Api(site)("POST", "/v1/imports?name=users.csv", data=file.read_bytes())
    assert said in answer.json["detail"]
