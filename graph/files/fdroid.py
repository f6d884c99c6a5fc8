"""One app of an F-Droid index as a row of `apps`, and rows of `versions` for its other versions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import unescape
from typing import Any
from urllib.parse import quote

from graph.files.apks import requested

type Entry = Mapping[str, Any]
type Rows = tuple[dict[str, Any], list[dict[str, Any]]]

_ENGLISH = "en-US"
_LINKS = {"sourceCode": "source", "webSite": "website", "issueTracker": "issues"}
_BREAK = re.compile(r"(?i)<(?:br|/?(?:p|li|ul|ol|div|h[1-6]))\b[^<>]*>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


@dataclass(frozen=True)
class Repo:
    address: str
    pages: str | None  # with an app's id after it, that app's page
    language: str

    def choose(self, texts: Mapping[str, Any] | None) -> Any:
        """In the language asked for, else in another variety of it, else in English, else any."""
        wanted = self.language.lower().replace("_", "-")

        def distance(locale: str) -> tuple[object, ...]:
            tag = locale.lower()
            same, english = (tag.split("-")[0] == each.split("-")[0] for each in (wanted, "en"))
            return tag != wanted, not same, locale != _ENGLISH, not english, locale

        filled = {locale: text for locale, text in (texts or {}).items() if text}
        return filled[min(filled, key=distance)] if filled else None


def from_v1(repo: Repo, id: str, app: Entry, packages: Sequence[Entry]) -> Rows:
    localized = app.get("localized") or {}

    def text(name: str) -> Any:
        # The index's own text is English, and overrides the developer's.
        own = {_ENGLISH: app[name]} if app.get(name) else {}
        return repo.choose({locale: each.get(name) for locale, each in localized.items()} | own)

    icons = {lo: f"/{id}/{lo}/{each['icon']}" for lo, each in localized.items() if each.get("icon")}
    plain = app.get("icon") and not app["icon"].endswith(".xml") and f"/icons/{app['icon']}"
    ordered = sorted(packages, key=lambda package: -int(package["versionCode"]))
    ceiling = int(app.get("suggestedVersionCode") or 0)
    offered = (package for package in ordered if int(package["versionCode"]) <= ceiling)
    suggested = next(offered, ordered[0] if ordered else {})
    anti_features = [*app.get("antiFeatures", ()), *suggested.get("antiFeatures", ())]
    texts = [text(name) for name in ("name", "summary", "description")]
    row = _app(repo, id, app, texts, repo.choose(icons) or plain or None, anti_features)
    others = [_v1_version(each) | {"app": id} for each in ordered if each is not suggested]
    return row | (_v1_version(suggested) if suggested else {}), others


def from_v2(repo: Repo, id: str, package: Entry) -> Rows:
    app = package["metadata"]

    def preference(version: Entry) -> tuple[object, ...]:
        signers = (version["manifest"].get("signer") or {}).get("sha256", ())
        stable, code = not version.get("releaseChannels"), version["manifest"]["versionCode"]
        return stable, app.get("preferredSigner") in signers, code, version["file"]["sha256"]

    ordered = sorted(package.get("versions", {}).values(), key=preference, reverse=True)
    texts = [repo.choose(app.get(name)) for name in ("name", "summary", "description")]
    icon = (repo.choose(app.get("icon")) or {}).get("name")
    row = _app(repo, id, app, texts, icon, ordered[0].get("antiFeatures", ()) if ordered else ())
    others = [_v2_version(each) | {"app": id} for each in ordered[1:]]
    return row | (_v2_version(ordered[0]) if ordered else {}), others


def _app(
    repo: Repo, id: str, app: Entry, texts: list[Any], icon: str | None, flags: Iterable[str]
) -> dict[str, Any]:
    name, summary, description = texts
    links = {column: _link(app.get(key)) for key, column in _LINKS.items()}
    page = _link(repo.pages and f"{repo.pages.rstrip('/')}/{quote(id)}")
    return {
        "id": id,
        "name": name,
        "description": "\n\n".join(filter(None, map(_plain, (summary, description)))),
        "category": list(app.get("categories", ())),
        "icon": _link(icon and repo.address + quote(icon, "/=")),
        "url": page or links["website"] or links["source"],
        "attributes": {
            **links,
            "licence": app.get("license"),
            "author": app.get("authorName"),
            # A blank would leave those that an earlier index listed.
            "anti_features": sorted(set(flags)) or "none",
        },
    }


def _v1_version(package: Entry) -> dict[str, Any]:
    asked = (*package.get("uses-permission", ()), *package.get("uses-permission-sdk-23", ()))
    return {
        "version": package.get("versionName"),
        "version_code": package["versionCode"],
        "target_sdk": package.get("targetSdkVersion") or package.get("minSdkVersion"),
        "signer": package.get("signer") or package.get("sig"),
        "sha256": package.get("hash") if package.get("hashType") == "sha256" else None,
        **_permissions(package["apkName"], asked),
    }


def _v2_version(version: Entry) -> dict[str, Any]:
    manifest = version["manifest"]
    asked = (*manifest.get("usesPermission", ()), *manifest.get("usesPermissionSdk23", ()))
    return {
        "version": manifest.get("versionName"),
        "version_code": manifest["versionCode"],
        "target_sdk": manifest.get("usesSdk", {}).get("targetSdkVersion"),
        "signer": (manifest.get("signer") or {}).get("sha256"),
        "sha256": version["file"]["sha256"],
        **_permissions(
            version["file"]["name"], ((p["name"], p.get("maxSdkVersion")) for p in asked)
        ),
    }


def _permissions(file: str, asked: Iterable[Sequence[Any]]) -> dict[str, list[str]]:
    """Of a file that is no APK, such as a system update, they are unknown and not none."""
    levels = ((name, max(int(level or 0), 0)) for name, level, *_ in asked)
    return requested(levels) if file.lower().endswith(".apk") else {}


def _plain(markup: str | None) -> str:
    text = unescape(_TAG.sub("", _BREAK.sub("\n", markup or "")))
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def _link(url: str | None) -> str | None:
    return url if url and url.lower().startswith(("https://", "http://")) else None
