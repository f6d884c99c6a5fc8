"""F-Droid's oldest index, index.xml, rewritten in the shape of index-v1.json."""

from typing import Any, override
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from graph.errors import InvalidInput
from graph.files.options import MAX_XML_DEPTH, MAX_XML_ELEMENTS, limit

_APP = {
    "name": "name",
    "summary": "summary",
    "desc": "description",
    "icon": "icon",
    "license": "license",
    "author": "authorName",
    "web": "webSite",
    "source": "sourceCode",
    "tracker": "issueTracker",
    "marketvercode": "suggestedVersionCode",
}
_PACKAGE = {
    "version": "versionName",
    "versioncode": "versionCode",
    "apkname": "apkName",
    "hash": "hash",
    "sig": "sig",
    "sdkver": "minSdkVersion",
    "targetSdkVersion": "targetSdkVersion",
}


class _Guarded(TreeBuilder):
    _depth = _elements = 0

    def doctype(self, *_: object) -> None:
        raise InvalidInput("has a DOCTYPE, which no index needs and which could define entities.")

    @override
    def start(self, tag: Any, attrs: Any, /) -> Element:
        self._depth += 1
        self._elements += 1
        limit(self._depth, MAX_XML_DEPTH, "levels of nesting")
        limit(self._elements, MAX_XML_ELEMENTS, "elements")
        return super().start(tag, attrs)

    @override
    def end(self, tag: Any, /) -> Element:
        self._depth -= 1
        return super().end(tag)


def as_v1(data: bytes) -> dict[str, Any]:
    parser = XMLParser(target=_Guarded(), encoding="utf-8")
    try:
        # In pieces, since expat finishes a piece before it passes on a handler's refusal.
        for start in range(0, len(data), 2**16):
            parser.feed(data[start : start + 2**16])
        root = parser.close()
    except ParseError as error:
        raise InvalidInput(
            f"is cut short or not valid XML: see line {error.position[0]}."
        ) from None
    if root.tag != "fdroid" or (repo := root.find("repo")) is None:
        raise InvalidInput("is XML, but no F-Droid index or call log. Save a table as CSV or xlsx.")
    apps = root.findall("application")
    return {
        "repo": {"address": repo.get("url")},
        "apps": [_app(app) for app in apps],
        "packages": {app.get("id"): [*map(_package, app.findall("package"))] for app in apps},
    }


def _app(app: Element) -> dict[str, Any]:
    return {
        "packageName": app.get("id"),
        "categories": _items(app, "categories") or _items(app, "category"),
        "antiFeatures": _items(app, "antifeatures"),
        **_texts(app, _APP),
    }


def _package(package: Element) -> dict[str, Any]:
    tags = (*package.findall("uses-permission"), *package.findall("uses-permission-sdk-23"))
    detailed = [(tag.get("name", ""), tag.get("maxSdkVersion")) for tag in tags]
    # The list repeats, without their ceilings, those that have an element of their own.
    repeated = {name.removeprefix("android.permission.") for name, _ in detailed}
    listed = [(name, None) for name in _items(package, "permissions") if name not in repeated]
    return {
        "uses-permission": [*detailed, *listed],
        "hashType": "sha256" if package.find("hash[@type='sha256']") is not None else None,
        **_texts(package, _PACKAGE),
    }


def _texts(element: Element, names: dict[str, str]) -> dict[str, str | None]:
    return {new: element.findtext(old) for old, new in names.items()}


def _items(element: Element, name: str) -> list[str]:
    return [item.strip() for item in (element.findtext(name) or "").split(",") if item.strip()]
