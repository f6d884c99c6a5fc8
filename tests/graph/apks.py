"""Generated APKs: a zip with a manifest in Android's binary XML, resources and a signing block."""

import io
import struct
import zipfile
from xml.etree import ElementTree

ANDROID = "http://schemas.android.com/apk/res/android"
_NONE = 0xFFFFFFFF
_REFERENCE, _STRING, _INTEGER = 1, 3, 16


def uses(*names):
    return "".join(f'<uses-permission a:name="android.permission.{name}"/>' for name in names)


def apk(body="", package="org.example.torch", code=1, split=None, signer=None, labels=None):
    """`body` is the manifest's inside, with `a:` for Android's namespace.

    `labels` gives the string @7F010000 in each language, "" being the default.
    """
    own = f'split="{split}"' if split else f'a:versionName="{code}.0"'
    manifest = ElementTree.fromstring(
        f'<manifest xmlns:a="{ANDROID}" package="{package}" a:versionCode="{code}" {own}>'
        f"{body}</manifest>"
    )
    resources = {"resources.arsc": _resources(package, labels)} if labels else {}
    data = zipped({"AndroidManifest.xml": _binary(manifest), **resources})
    return _signed(data, signer) if signer else data


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _chunk(kind, header, body=b""):
    return struct.pack("<HHI", kind, 8 + len(header), 8 + len(header) + len(body)) + header + body


def _pool(strings):
    offsets, data = b"", b""
    for text in strings:
        offsets += struct.pack("<I", len(data))
        units = text.encode("utf-16-le")
        data += struct.pack("<H", len(units) // 2) + units + b"\0\0"
    header = struct.pack("<5I", len(strings), 0, 0, 28 + len(offsets), 0)
    return _chunk(1, header, offsets + data + b"\0" * (len(data) % 4))


def _binary(root):
    strings = {}

    def index(text):
        return strings.setdefault(text, len(strings))

    def node(kind, body):
        return _chunk(kind, struct.pack("<II", 1, _NONE), body)

    def attribute(key, text):
        space, _, name = key.rpartition("}")
        if text.startswith("@"):
            raw, kind, value = _NONE, _REFERENCE, int(text[1:], 16)
        elif text.isdigit():
            raw, kind, value = _NONE, _INTEGER, int(text)
        else:
            raw, kind, value = index(text), _STRING, index(text)
        owner = index(ANDROID) if space else _NONE
        return struct.pack("<IIIHBBI", owner, index(name), raw, 8, 0, kind, value)

    def element(tag):
        name = struct.pack("<II", _NONE, index(tag.tag))
        start = name + struct.pack("<6H", 20, 20, len(tag.attrib), 0, 0, 0)
        start += b"".join(attribute(*pair) for pair in tag.items())
        return node(0x102, start) + b"".join(map(element, tag)) + node(0x103, name)

    space = struct.pack("<II", index("android"), index(ANDROID))
    tree = node(0x100, space) + element(root) + node(0x101, space)
    return _chunk(3, b"", _pool(strings) + tree)


def _resources(package, labels):
    types, keys = _pool(["string"]), _pool(["app_name"])
    body = types + keys + _chunk(0x202, struct.pack("<II", 1, 1), bytes(4))
    for place, language in enumerate(labels):
        config = struct.pack("<II2s", 64, 0, language.encode()).ljust(64, b"\0")
        entry = struct.pack("<IHHIHBBI", 0, 8, 0, 0, 8, 0, _STRING, place)
        body += _chunk(0x201, struct.pack("<III", 1, 1, 88) + config, entry)
    name = package.encode("utf-16-le")
    header = struct.pack("<I256s5I", 0x7F, name, 288, 1, 288 + len(types), 1, 0)
    return _chunk(2, struct.pack("<I", 1), _pool(labels.values()) + _chunk(0x200, header, body))


def _signed(data, certificate):
    """A version 2 signing block that carries these bytes as its certificate, and signs nothing."""

    def sized(*parts):
        return struct.pack("<I", sum(map(len, parts))) + b"".join(parts)

    value = sized(sized(sized(sized(), sized(sized(certificate)), sized()), sized(), sized()))
    pair = struct.pack("<QI", len(value) + 4, 0x7109871A) + value
    size = struct.pack("<Q", len(pair) + 24)
    block = size + pair + size + b"APK Sig Block 42"
    (directory,) = struct.unpack("<I", data[-6:-2])
    moved = struct.pack("<IH", directory + len(block), 0)
    return data[:directory] + block + data[directory:-6] + moved
