"""F-Droid's indexes, and tables of Google Play's listings."""

import json

import pytest

from graph.errors import InvalidInput
from graph.files import ReadOptions, read
from graph.imports import run_import
from graph.remarks import about_file
from graph.schema import APP, IN_CATEGORY, REQUESTS
from graph.updates import updates
from tests.graph.apks import zipped
from tests.support import rows, write_tables

ADDRESS, ID = "https://repo.example/repo", "org.example.maps"
ASKED = {1: [], 2: [["android.permission.CAMERA", 18], ["a.b.C", None]], 3: [["READ_SMS", None]]}
ABOUT = {"categories": ["Navigation", "Tools"], "license": "MIT", "webSite": "https://maps.example"}
TEXT = "<p>Roads &amp; paths</p><ul><li>offline</li></ul>"
V1 = {
    "repo": {"address": ADDRESS},
    "apps": [
        {
            **ABOUT,
            "packageName": ID,
            "name": "Maps",
            "icon": "maps.png",
            "suggestedVersionCode": "2",
            "antiFeatures": ["Ads"],
            "localized": {
                "de-DE": {"name": "Karten"},
                "en-GB": {"summary": "A map", "description": TEXT},
            },
        }
    ],
    "packages": {
        ID: [
            {
                "apkName": "maps.apk",
                "versionCode": code,
                "versionName": f"{code}.0",
                "targetSdkVersion": 30,
                "hashType": "sha256",
                "hash": f"{code}" * 64,
                "signer": "AB" * 32,
                "uses-permission": asked[:1],
                "uses-permission-sdk-23": [[*each, "a later field"] for each in asked[1:]],
            }
            for code, asked in ASKED.items()
        ]
    },
}
V2 = {
    "repo": {"address": ADDRESS},
    "packages": {
        ID: {
            "metadata": {
                **ABOUT,
                "name": {"de": "Karten", "en-US": "Maps"},
                "summary": {"en": "A map"},
                "description": {"en": TEXT},
                "icon": {"en-US": {"name": "/icons/maps.png"}},
            },
            "versions": {
                f"{code}": {
                    "file": {"name": "/maps.apk", "sha256": f"{code}" * 64},
                    "releaseChannels": ["Beta"] * (code == 3),
                    "antiFeatures": {"Ads": {}},
                    "manifest": {
                        "versionCode": code,
                        "versionName": f"{code}.0",
                        "usesSdk": {"targetSdkVersion": 30},
                        "signer": {"sha256": ["ab" * 32]},
                        "usesPermission": [{"name": n, "maxSdkVersion": m} for n, m in asked],
                    },
                }
                for code, asked in ASKED.items()
            },
        }
    },
}
PACKAGES = "".join(
    f"""<package><version>{code}.0</version><versioncode>{code}</versioncode>
    <apkname>maps.apk</apkname><hash type="sha256">{f"{code}" * 64}</hash><sig>{"ab" * 32}</sig>
    <targetSdkVersion>30</targetSdkVersion>{asked}</package>"""
    for code, asked in {
        1: "",
        2: "<permissions>CAMERA,a.b.C</permissions>"
        '<uses-permission name="android.permission.CAMERA" maxSdkVersion="18"/>',
        3: "<permissions>READ_SMS</permissions>",
    }.items()
)
XML = f"""<?xml version="1.0"?><fdroid><repo url="{ADDRESS}"/><application id="{ID}">
<name>Maps</name><summary>A map</summary><desc><![CDATA[{TEXT}]]></desc><icon>maps.png</icon>
<license>MIT</license><categories>Navigation,Tools</categories><web>https://maps.example</web>
<marketvercode>2</marketvercode><antifeatures>Ads</antifeatures>{PACKAGES}</application></fdroid>"""
INDEXES = {
    "index-v1.json": json.dumps(V1).encode(),
    "saved.json": json.dumps(V2, indent=2, sort_keys=True).encode("utf-16"),
    "index.xml": XML.encode(),
    "index-v1.jar": zipped({"index-v1.json": json.dumps(V1)}),
    "index.jar": zipped({"index.xml": XML}),
}


def read_file(folder, name, data, **options):
    (folder / name).write_bytes(data)
    return read([folder / name], options=ReadOptions(**options))


@pytest.mark.parametrize("name", INDEXES)
def test_every_kind_of_index_gives_the_same_catalogue(embedded, tmp_path, name):
    run_import(embedded, read_file(tmp_path, name, INDEXES[name]))
    [app] = embedded.store.scan(APP).drop("permissions_digest").to_dicts()
    assert {name: value for name, value in app.items() if value is not None} == {
        "id": ID,
        "name": "Maps",
        "description": "A map\n\nRoads & paths\noffline",
        "icon": f"{ADDRESS}/icons/maps.png",
        "url": "https://maps.example",
        "listed": True,
        "attributes": ["anti_features=Ads", "licence=MIT", "website=https://maps.example"],
        "version": "2.0",
        "version_code": 2,
        "target_sdk": 30,
        "signer": ["ab" * 32],
        "sha256": ["2" * 64],
    }
    assert rows(embedded, REQUESTS, "target", "max_sdk") == [("CAMERA", 18), ("a.b.C", None)]
    assert rows(embedded, IN_CATEGORY, "target", "position") == [("Navigation", 0), ("Tools", 1)]
    update = embedded.store.read(lambda tx: updates(tx, [ID]))[ID]
    assert update.describe() == "Since 1.0, it gains CAMERA, a.b.C"


@pytest.mark.parametrize("name", ["index-v1.json", "saved.json"])
@pytest.mark.parametrize(("language", "title"), [("de-AT", "Karten"), ("fr", "Maps")])
def test_text_is_in_the_nearest_language(tmp_path, name, language, title):
    apps = read_file(tmp_path, name, INDEXES[name], language=language)[0].frame
    assert (apps["name"].item(), apps["description"].item()[:5]) == (title, "A map")


def test_a_misshapen_app_is_a_bad_row_and_no_apk_means_unknown_permissions(tmp_path):
    apps = [{"packageName": "odd", "localized": 3}, {"packageName": "ota", "webSite": "file:///"}]
    index = V1 | {"apps": apps, "packages": {"ota": [{"apkName": "a.zip", "versionCode": 1}]}}
    [reading] = read_file(tmp_path, "index.json", json.dumps(index).encode())
    assert reading.describe() == [
        'index.json, row 1: "odd" is not described as F-Droid describes an app.'
    ]
    assert reading.frame.select("id", "permissions", "url").rows() == [("ota", None, None)]


REFUSED = {
    "DOCTYPE": ("index.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><fdroid>&b;</fdroid>'),
    "20 levels of nesting": ("index.xml", b"<a>" * 100_000),
    "cut short or not valid XML": ("index.xml", XML.encode()[:-20]),
    "no F-Droid index": ("apps.xml", b"<apps/>"),
    "nested too deeply": (
        "index.json",
        b'{"repo": {}, "apps": ' + b"[" * 9999 + b"]" * 9999 + b"}",
    ),
    "cut short, nested": ("index.json", INDEXES["index-v1.json"][:-20]),
    "not a whole F-Droid index": ("diff.json", b'{"repo": {}, "packages": {"a": null}}'),
    "bytes when unpacked": ("index.jar", zipped({"index.xml": bytes(2**25 + 1)})),
    "holds no F-Droid index": ("entry.jar", zipped({"entry.json": "{}"})),
    "not a JAR file": ("index.jar", INDEXES["index.jar"][:-30]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_that_is_no_sound_index_is_refused_with_its_cause(tmp_path, message):
    with pytest.raises(InvalidInput, match=message):
        read_file(tmp_path, *REFUSED[message])


@pytest.mark.parametrize(
    ("limit", "name", "unit"),
    [
        ("fdroid_xml.MAX_XML_ELEMENTS", "index.xml", "elements"),
        ("indexes.MAX_INDEX_BYTES", "index-v1.json", "bytes in an index"),
    ],
)
def test_an_index_past_a_limit_is_refused(tmp_path, monkeypatch, limit, name, unit):
    monkeypatch.setattr(f"graph.files.{limit}", 10)
    with pytest.raises(InvalidInput, match=f"10 {unit}"):
        read_file(tmp_path, name, XML.encode() if name == "index.xml" else INDEXES[name])


def test_play_listings_merge_their_duplicates_and_a_shifted_row_is_caught(embedded, tmp_path):
    listings = """
        App,Category,Rating,Installs,Content Rating,Current Ver
        Chess,GAME,4.1,"10,000+",Everyone,Varies with device
        Chess,FAMILY,4.1,"50,000+",Everyone,Varies with device
        Frame,1.9,19,1000,1.0,
        Torch,TOOLS,NaN,0+,Teen,2.1
    """
    [reading] = read([write_tables(tmp_path / "in", store=listings)])
    assert [line[:47] for line in reading.describe()] == [
        "store.csv, row 4: has a rating for its category"
    ]
    assert about_file(reading)[0].endswith("merged: 1, such as Chess (2 rows).")
    run_import(embedded, [reading])
    assert rows(embedded, APP, "name", "popularity", "version") == [
        ("Chess", 50_000, None),
        ("Torch", 0, "2.1"),
    ]
