"""The process that analyses files: their paths come in as JSON, and a line goes out for each."""

import json
import resource
import signal
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loguru import logger

from graph.android import limits
from graph.android.manifest import describe
from graph.errors import InvalidInput


def main() -> None:
    request = json.load(sys.stdin)
    logger.disable("androguard")
    # Whatever a library prints must not pass for a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    print("ready", file=replies, flush=True)
    for path in request["paths"]:
        signal.setitimer(signal.ITIMER_REAL, request["seconds"])  # its signal ends the process
        print(json.dumps(_analysed(Path(path))), file=replies, flush=True)


def _analysed(path: Path) -> dict[str, Any]:
    try:
        return {"parts": [describe(data) for data in _apks(path)]}
    except InvalidInput as error:
        return {"fault": str(error)}
    except MemoryError:
        return {"fault": "it passed the memory limit"}
    except Exception:  # a damaged file can raise anything
        return {"fault": "it is damaged, or is not an APK"}


def _apks(path: Path) -> Iterator[bytes]:
    size = path.stat().st_size
    if path.suffix.lower() == ".apk":
        _allow(size)
        yield path.read_bytes()
        return
    if not zipfile.is_zipfile(path):
        raise InvalidInput("it is encrypted or damaged, or is not a bundle of APKs")
    _allow(0)
    with zipfile.ZipFile(path) as bundle:
        parts = [part for part in bundle.infolist() if part.filename.lower().endswith(".apk")]
        if len(parts) > limits.BUNDLE_PARTS:
            raise InvalidInput(f"it is past the limit of {limits.BUNDLE_PARTS} APKs in a bundle")
        if sum(p.file_size for p in parts) > max(32 * limits.MB, limits.BUNDLE_EXPANSION * size):
            raise InvalidInput(f"it unpacks to more than {limits.BUNDLE_EXPANSION} times its size")
        for part in sorted(parts, key=lambda part: part.filename):
            _allow(part.file_size)
            yield bundle.read(part)


def _allow(size: int) -> None:
    """Set the memory limit for an APK of this size."""
    if size > limits.APK_BYTES:
        raise InvalidInput(f"it is past the limit of {limits.APK_BYTES // limits.MB:,} MB")
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    most = limits.SPARE_BYTES + 2 * size
    soft = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


if __name__ == "__main__":
    main()
