"""Which files are APKs or bundles."""

from pathlib import Path

_SUFFIXES = (".apk", ".apks", ".xapk", ".apkm")
BASE = "base.apk"  # as a phone names an installed app's files, beside split_NAME.apk


def is_apk(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def apks_in(path: Path) -> list[Path]:
    """The file itself, or those in a folder and in its folders of a base and splits."""
    if not path.is_dir():
        return [path] if is_apk(path) and path.is_file() else []
    folders = [path, *(base.parent for base in sorted(path.glob(f"*/{BASE}")))]
    files = (file for folder in folders for file in sorted(folder.glob("[!.~]*")))
    return [file for file in files if is_apk(file) and file.is_file()]
