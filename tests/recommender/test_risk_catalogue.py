import json
import subprocess
import sys
import tomllib
from importlib.resources import files

import pytest

from recommender.risk.catalogue import ACCESS, API_LEVEL, COMBINATIONS, implied, lookup, permissions


def declared(level):
    file = (
        files("androguard")
        / f"core/api_specific_resources/aosp_permissions/permissions_{level}.json"
    )
    return json.loads(file.read_text("utf-8"))["permissions"]


def test_every_permission_of_the_platform_is_listed_with_its_protection():
    for name, facts in declared(API_LEVEL).items():
        assert (lookup(name).protection, lookup(name).until) == (facts["protectionLevel"], None)


@pytest.mark.parametrize("level", [4, 8, 19, 25, 30])
def test_removed_permissions_are_listed_too(level):
    for name in declared(level).keys() - declared(API_LEVEL).keys():
        assert lookup(name).until >= level


def test_every_permission_has_a_sentence_of_its_own():
    sentences = [entry.description for entry in permissions().values()]
    assert len(set(sentences)) == len(sentences)
    assert all(text[0].isupper() and text.endswith(".") for text in sentences)


def test_an_unknown_permission_is_never_the_mildest():
    unknown = lookup("com.example.SEND_SMS")
    assert (unknown.protection, unknown.access.id) == ("unknown", "unrecognised")
    assert unknown.severity > lookup("INTERNET").severity
    assert lookup("com.example.SEND_SMS", app="com.example").severity == 0


def test_a_shortened_name_finds_its_permission():
    assert lookup("BILLING").access.id == "purchases"
    assert lookup("WRITE_SETTINGS").name == "WRITE_SETTINGS"


def test_special_access_is_marked():
    special = ["BIND_ACCESSIBILITY_SERVICE", "BIND_DEVICE_ADMIN", "SYSTEM_ALERT_WINDOW"]
    special += ["BIND_NOTIFICATION_LISTENER_SERVICE", "REQUEST_INSTALL_PACKAGES"]
    assert [name for name in [*special, "CAMERA"] if lookup(name).special] == special


def test_implied_permissions_imply_others_in_turn():
    assert implied("ACCESS_FINE_LOCATION", 29) == {"ACCESS_COARSE_LOCATION"}
    assert "ACCESS_BACKGROUND_LOCATION" in implied("ACCESS_FINE_LOCATION", 28)
    assert {"READ_PHONE_STATE", "READ_MEDIA_IMAGES"} < implied(None, 3) <= permissions().keys()


def test_purposes_and_combinations_name_only_declared_access():
    text = files("recommender.risk").joinpath("purposes.toml").read_text("utf-8")
    named = {need for purpose in tomllib.loads(text)["purpose"] for need in purpose["needs"]}
    assert named.union(*COMBINATIONS.values()) <= ACCESS.keys()


def test_a_lookup_loads_no_heavy_library():
    code = "import sys, recommender.risk.catalogue; assert not {'polars', 'numpy'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_old_storage_access_is_not_taken_for_location():
    assert {lookup(name).access.id for name in implied("READ_EXTERNAL_STORAGE", 28)} == {"storage"}
