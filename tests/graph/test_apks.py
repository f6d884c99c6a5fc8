import hashlib
import random
import zipfile
import zlib

import pytest

from graph.android import limits
from graph.files import read
from graph.imports import run_import
from graph.safety import standings
from graph.schema import APP, REQUESTS
from graph.verdicts import set_verdict
from tests.graph.apks import apk, uses, zipped
from tests.support import load, rows

EVERY_WAY = """
<uses-sdk a:minSdkVersion="21" a:targetSdkVersion="28"/>
<uses-permission a:name="android.permission.CAMERA" a:maxSdkVersion="18"/>
<uses-permission a:name="android.permission.SEND_SMS" a:maxSdkVersion="1"/>
<uses-permission-sdk-23 a:name="android.permission.SEND_SMS"/>
<uses-permission-sdk-m a:name="android.permission.READ_CONTACTS"/>
<uses-permission a:name="none"/>
<uses-permission a:name="read your|mind"/>
<application a:label="@7F010000">
  <service a:permission="android.permission.BIND_ACCESSIBILITY_SERVICE"/>
  <receiver a:permission="android.permission.BIND_DEVICE_ADMIN"/>
  <receiver a:permission="android.permission.DUMP"/>
</application>
"""


def saved(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def outcomes(folder, column="permissions"):
    readings = read([folder])
    assert [line for reading in readings for line in reading.describe()] == []
    found = (row for reading in readings for row in reading.frame.to_dicts())
    return {row["id"]: row["vouch_fault"] or row[column] for row in found}


def test_an_apk_gives_every_kind_of_permission_and_its_identity(embedded, tmp_path):
    data = apk(EVERY_WAY, code=7, signer=b"key", labels={"de": "Lampe", "": "Torch"})
    run_import(embedded, read([saved(tmp_path / "in", {"notes.apk": data})]))
    assert rows(embedded, REQUESTS, "target", "max_sdk") == [
        ("BIND_ACCESSIBILITY_SERVICE", None),
        ("BIND_DEVICE_ADMIN", None),
        ("CAMERA", 18),
        ("NONE_", None),
        ("READ_CONTACTS", None),
        ("READ_YOUR_MIND", None),
        ("SEND_SMS", None),
    ]
    signer = sorted(hashlib.new(name, b"key").hexdigest() for name in ("sha1", "sha256"))
    columns = ("id", "name", "version", "version_code", "target_sdk", "signer", "sha256")
    assert rows(embedded, APP, *columns) == [
        ("org.example.torch", "Torch", "7.0", 7, 28, signer, [hashlib.sha256(data).hexdigest()])
    ]


def test_splits_add_their_permissions_and_no_part_passes_for_a_whole_app(tmp_path):
    def parts(package):
        split = apk(uses("SEND_SMS"), package, split="extra")
        return {"base.apk": apk(uses("CAMERA"), package), "split_extra.apk": split}

    files = {f"a{suffix}": zipped(parts(f"org{suffix}")) for suffix in (".apks", ".xapk", ".apkm")}
    files |= {f"pulled/{name}": data for name, data in parts("org.pulled").items()}
    files |= dict(zip(("loose.apk", "config.apk"), parts("org.loose").values(), strict=True))
    files |= {
        "lone.apk": parts("org.lone")["split_extra.apk"],
        "mixed.xapk": zipped({"a.apk": apk(package="org.a"), "b.apk": apk(package="org.b")}),
        "torn/base.apk": apk(package="org.torn"),
        "torn/split_extra.apk": b"PK",
    }
    whole = ("org.apks", "org.xapk", "org.apkm", "org.pulled", "org.loose")
    assert outcomes(saved(tmp_path, files)) == {
        **{package: ["CAMERA", "SEND_SMS"] for package in whole},
        "lone.apk": "it is a split, and its base is missing",
        "mixed.xapk": "its APKs belong to different apps",
        str(tmp_path / "torn/base.apk"): "split_extra.apk: it is damaged, or is not an APK",
    }


def test_a_file_past_a_limit_fails_alone(tmp_path):
    files = {
        "bomb.xapk": zipped({"base.apk": bytes(33 * limits.MB)}),
        "crowd.apks": zipped({f"{n}.apk": b"" for n in range(limits.BUNDLE_PARTS + 1)}),
        "greedy.apk": apk(uses(*range(limits.PERMISSIONS + 1))),
        "locked.apkm": random.Random(0).randbytes(999),
        "odd.apk": apk(package="=1+1"),
        "plain.apk": zipped({"readme": b""}),
        "sound.apk": apk(),
    }
    with (saved(tmp_path, files) / "huge.apk").open("wb") as sparse:
        sparse.truncate(limits.APK_BYTES + 1)
    assert outcomes(tmp_path) == {
        "bomb.xapk": "it unpacks to more than 50 times its size",
        "crowd.apks": "it is past the limit of 500 APKs in a bundle",
        "greedy.apk": "it is past the limit of 3,000 permissions",
        "huge.apk": "it is past the limit of 1,024 MB",
        "locked.apkm": "it is encrypted or damaged, or is not a bundle of APKs",
        "odd.apk": "its package name is not valid",
        "plain.apk": "it has no manifest that can be read",
        "org.example.torch": [],
    }


def test_a_manifest_that_unpacks_past_the_memory_limit_fails_alone(tmp_path):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(limits.MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    count = limits.SPARE_BYTES // limits.MB + 50
    with (tmp_path / "bomb.apk").open("wb") as file, zipfile.ZipFile(file, "w") as bomb:
        bomb.writestr("AndroidManifest.xml", block * count + packer.flush())
        [entry] = bomb.infolist()
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, count * limits.MB
        file.seek(0)
        file.write(entry.FileHeader())
    assert outcomes(saved(tmp_path, {"sound.apk": apk()})) == {
        "bomb.apk": "it passed the memory limit",
        "org.example.torch": [],
    }


def test_a_file_that_takes_too_long_is_stopped_and_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.5)
    slow = apk("<a/>" * 30_000, "org.slow")
    bundle = zipped({f"{n}.apk": slow for n in range(limits.BUNDLE_PARTS)})
    assert outcomes(saved(tmp_path, {"a.apks": bundle, "b.apk": apk()})) == {
        "a.apks": "it passed the time limit of 0.5 seconds",
        "org.example.torch": [],
    }


def test_damage_anywhere_gives_an_app_or_a_fault_and_never_stops_the_batch(tmp_path):
    pick, data = random.Random(1), apk(EVERY_WAY, signer=b"key", labels={"": "Torch"})
    files = {}
    for n in range(100):
        at = pick.randrange(len(data))
        files[f"{n}.apk"] = data[:at] + pick.randbytes(2) + data[at + 2 :] * (n % 5 > 0)
    good, failed = read([saved(tmp_path, files)])
    assert (good.frame.height + failed.frame.height, len(failed.notes)) == (100, len(failed.frame))
    assert all("SEND_SMS" in permissions for permissions in good.frame["permissions"])


@pytest.mark.parametrize("verdict", [None, "benign"])
def test_an_app_whose_analysis_failed_is_withheld_and_makes_no_catalogue(
    embedded, tmp_path, verdict
):
    load(embedded, usage="user,app\nann,maps")
    run_import(embedded, read([saved(tmp_path / "in", {"broken.apk": b"PK"})]))
    set_verdict(embedded.store, "broken.apk", verdict, "test")
    reason = "Its analysis failed: it is damaged, or is not an APK"
    assert embedded.store.read(standings).select("level", "reason", "withheld").rows() == [
        ("high", reason, None if verdict else "high_risk"),
        ("unknown", "No permission data was supplied", None),
    ]


@pytest.mark.parametrize(
    ("damaged", "sound"),
    [("a.apk", "a (1).apk"), ("org.example.torch_1.apk", "b.apk")],
)
def test_a_sound_copy_replaces_a_failed_one_that_has_no_verdict(embedded, tmp_path, damaged, sound):
    files = {damaged: apk()[:99], "other.apk": b"x", "judged.apk": b"y"}
    run_import(embedded, read([saved(tmp_path / "first", files)]))
    set_verdict(embedded.store, "judged.apk", "malicious", "test")
    files = {sound: apk(), "judged.apk": apk(package="org.example.spy")}
    run_import(embedded, read([saved(tmp_path / "second", files)]))
    left = ["judged.apk", "org.example.spy", "org.example.torch", "other.apk"]
    assert rows(embedded, APP, "id") == [(id,) for id in left]
