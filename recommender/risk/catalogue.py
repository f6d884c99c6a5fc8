"""What each Android permission allows. Only the standard library is needed to look one up.

The names and protection levels in permissions.tsv are those of the Android Open Source Project's
framework manifest at API levels 4 to 36, as androguard 4.1 lists them. Those of Health Connect and
of well-known apps are added. The kinds of access and the sentences are model-labelled.
"""

import csv
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

API_LEVEL = 36

_RUBRIC = tomllib.loads(files(__package__).joinpath("access.toml").read_text("utf-8"))
GRAVE: float = _RUBRIC["harm"]["grave"]
SERIOUS: float = _RUBRIC["harm"]["serious"]
MODERATE: float = _RUBRIC["harm"]["moderate"]

# Build tools declare these under an app's package name, which need not be its id in a catalogue.
_OWN_ENDINGS = (".DYNAMIC_RECEIVER_NOT_EXPORTED_PERMISSION", ".C2D_MESSAGE", ".MAPS_RECEIVE")
_ALWAYS = 10_000
_MEDIA = ("READ_MEDIA_AUDIO", "READ_MEDIA_IMAGES", "READ_MEDIA_VIDEO")
_BLUETOOTH = ("BLUETOOTH_ADVERTISE", "BLUETOOTH_CONNECT", "BLUETOOTH_SCAN")
# (permission, API level, others): an app that targets a lower level gets the others with it.
_SPLITS = (
    ("ACCESS_FINE_LOCATION", _ALWAYS, ("ACCESS_COARSE_LOCATION",)),
    ("WRITE_EXTERNAL_STORAGE", _ALWAYS, ("READ_EXTERNAL_STORAGE",)),
    ("READ_PRIVILEGED_PHONE_STATE", _ALWAYS, ("READ_PHONE_STATE",)),
    ("READ_CONTACTS", 16, ("READ_CALL_LOG",)),
    ("WRITE_CONTACTS", 16, ("WRITE_CALL_LOG",)),
    ("ACCESS_COARSE_LOCATION", 29, ("ACCESS_BACKGROUND_LOCATION",)),
    ("READ_EXTERNAL_STORAGE", 29, ("ACCESS_MEDIA_LOCATION",)),
    ("com.google.android.gms.permission.ACTIVITY_RECOGNITION", 29, ("ACTIVITY_RECOGNITION",)),
    ("BLUETOOTH", 31, _BLUETOOTH),
    ("BLUETOOTH_ADMIN", 31, _BLUETOOTH),
    ("BODY_SENSORS", 33, ("BODY_SENSORS_BACKGROUND",)),
    ("READ_EXTERNAL_STORAGE", 33, _MEDIA),
)
# Every app that targets a lower level has these without asking.
_UNASKED = ((4, "READ_PHONE_STATE"), (4, "WRITE_EXTERNAL_STORAGE"), (33, "POST_NOTIFICATIONS"))


@dataclass(frozen=True)
class Access:
    """Something that one or more permissions let an app do."""

    id: str
    can: str  # completes "Can …"
    group: str
    severity: float

    @property
    def label(self) -> str:
        return self.can[0].upper() + self.can[1:]


@dataclass(frozen=True)
class Permission:
    name: str
    access: Access
    protection: str  # as Android spells it, `custom` if another app defines it, or `unknown`
    description: str
    until: int | None = None  # the last API level that had it, if it was removed

    @property
    def group(self) -> str:
        return self.access.group

    @property
    def severity(self) -> float:
        return self.access.severity

    @property
    def special(self) -> bool:
        """Whether it is switched on in the phone's settings, where others are asked for."""
        return "appop" in self.protection or self.name in _SPECIAL_SERVICES

    @property
    def reserved(self) -> bool:
        """Whether Android gives it only to its own apps, or through root or a debugger."""
        guards = self.name.startswith("BIND_")  # a role that the app offers to the system
        anyone = self.protection.startswith(("normal", "dangerous", "custom", "unknown"))
        return not (anyone or guards or self.special)


_SPECIAL_SERVICES = {
    *("BIND_ACCESSIBILITY_SERVICE", "BIND_AUTOFILL_SERVICE", "BIND_DEVICE_ADMIN"),
    *("BIND_INPUT_METHOD", "BIND_NOTIFICATION_LISTENER_SERVICE", "BIND_VPN_SERVICE"),
    *("ACCESS_NOTIFICATION_POLICY", "REQUEST_IGNORE_BATTERY_OPTIMIZATIONS"),
}
ACCESS = {
    id: Access(
        id, kind["can"], kind["group"], _RUBRIC["harm"][kind["harm"]] / (4 if "seen" in kind else 1)
    )
    for id, kind in _RUBRIC["access"].items()
}
# Each is a kind of access of its own, which an app has if it has both of the pair.
COMBINATIONS = {
    Access(id, pair["can"], "combination", ACCESS[pair["of"][0]].severity): tuple(pair["of"])
    for id, pair in _RUBRIC["combination"].items()
}
UNRECOGNISED = ACCESS["unrecognised"]
OWN = Access("own", "talk to its own parts", "everyday", 0.0)


@cache
def permissions() -> dict[str, Permission]:
    """Every known permission, by its name without `android.permission.`."""
    lines = files(__package__).joinpath("permissions.tsv").read_text("utf-8").splitlines()
    return {
        name: Permission(name, ACCESS[access], protection, text, int(until) if until else None)
        for name, access, protection, until, text in csv.reader(lines[1:], delimiter="\t")
    }


def lookup(name: str, app: str | None = None) -> Permission:
    """Any name has an entry. One that starts with the id of the `app` that asks is its own.

    The catalogue comes first, so that no choice of id makes a known permission an app's own.
    """
    name = name.removeprefix("android.permission.")
    if known := permissions().get(name) or _by_last_word().get(name):
        return known
    if name.endswith(_OWN_ENDINGS) or (app is not None and name.startswith(f"{app}.")):
        return Permission(name, OWN, "custom", "Keep other apps away from its own parts.")
    return Permission(name, UNRECOGNISED, "unknown", "Do something that Vouch cannot tell.")


def implied(name: str | None, target_sdk: int | None) -> set[str]:
    """What Android adds to a permission, or with None to every app, given the level it targets.

    An app whose target is not known is taken to be up to date.
    """
    target = API_LEVEL if target_sdk is None else min(target_sdk, API_LEVEL)
    if name is None:
        added = {new for level, new in _UNASKED if target < level}
    else:
        added = {n for old, level, new in _SPLITS if old == name and target < level for n in new}
    return added.union(*(implied(new, target) for new in added))


@cache
def _by_last_word() -> dict[str, Permission]:
    """Tables often shorten `com.android.vending.BILLING` to `BILLING`. The worst reading counts."""
    mildest_first = sorted(permissions().values(), key=lambda known: known.severity)
    return {known.name.rpartition(".")[2]: known for known in mildest_first}
