"""What one APK says of itself. Only the child process imports this."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from androguard.core.apk import APK  # type: ignore[import-untyped]

from graph.android import limits
from graph.android.labels import resolved
from graph.errors import InvalidInput

_REQUESTS = ("uses-permission", "uses-permission-sdk-23", "uses-permission-sdk-m")
# A component without a guard of its own has the application's.
_GUARDED = ("application", "service", "receiver")


def describe(data: bytes) -> dict[str, Any]:
    apk = APK(data, raw=True)
    if not (apk.is_valid_APK() and apk.get_package()):
        raise InvalidInput("it has no manifest that can be read")
    requests = list(_requests(apk))
    if len(requests) > limits.PERMISSIONS:
        raise InvalidInput(f"it is past the limit of {limits.PERMISSIONS:,} permissions")
    root = apk.get_android_manifest_xml()
    code, major = (_number(apk.get_value_from_tag(root, f"versionCode{n}")) for n in ("", "Major"))
    split = root.get("split")
    return {
        "id": apk.get_package(),
        "split": split,
        "name": None if split else resolved(apk, _label(apk)),
        "version": None if split else resolved(apk, apk.get_androidversion_name()),
        "version_code": min((major or 0) << 32 | (code or 0), 2**53),
        "target_sdk": _target(apk),
        "requests": requests,
        "signer": _signer(apk),
        "sha256": hashlib.sha256(data).hexdigest(),
    }


def _requests(apk: APK) -> Iterator[tuple[str, int | None]]:
    """Each permission, with the last API level on which it is asked for."""
    for tag in (tag for name in _REQUESTS for tag in apk.find_tags(name)):
        if name := apk.get_value_from_tag(tag, "name"):
            yield name, _number(apk.get_value_from_tag(tag, "maxSdkVersion"))
    for tag in (tag for name in _GUARDED for tag in apk.find_tags(name)):
        # A BIND_ guard offers the system a role, such as an accessibility service. Any other,
        # such as the DUMP on a receiver that AndroidX adds, only keeps callers out.
        name = apk.get_value_from_tag(tag, "permission") or ""
        if name.startswith("android.permission.BIND_"):
            yield name, None


def _label(apk: APK) -> str | None:
    label: str | None = apk.get_attribute_value("application", "label")
    for activity in sorted(apk.get_main_activities()):
        label = label or apk.get_attribute_value("activity", "label", name=activity)
    return label


def _target(apk: APK) -> int | None:
    """Android takes the minimum if there is no target, and 1 if there is neither."""
    return _number(apk.get_target_sdk_version() or apk.get_min_sdk_version() or "1")


def _signer(apk: APK) -> list[str]:
    """Blocklists give SHA-1 fingerprints, and F-Droid gives SHA-256."""
    certificates = {
        *apk.get_certificates_der_v2(),
        *apk.get_certificates_der_v3(),
        *apk.get_certificates_der_v31(),
    }
    # Android ignores a JAR signature where there is a newer one.
    certificates = certificates or {each.dump() for each in apk.get_certificates_v1()}
    return [
        hashlib.new(name, der).hexdigest() for der in certificates for name in ("sha256", "sha1")
    ]


def _number(text: str | None) -> int | None:
    """None for a code name or a reference to a resource, which set no bound."""
    with suppress(ValueError):
        number = int(text or "", 0)
        return number if 0 < number < 2**31 else None
    return None
