"""A file that a worker or beat touches while it is in contact with Redis, for health checks."""

import socket
import time
from contextlib import suppress
from pathlib import Path

from graph.errors import Unavailable
from graph.settings import Settings

SILENT_SECONDS = 30


def pulse(settings: Settings, service: str) -> None:
    with suppress(OSError):  # a full disk must not stop the service
        _file(settings, service).touch()


def require_pulse(settings: Settings, service: str) -> None:
    path = _file(settings, service)
    if not path.exists() or time.time() - path.stat().st_mtime > SILENT_SECONDS:
        raise Unavailable(
            f"No {service} with this host and VOUCH_HOME has reached Redis "
            f"in {SILENT_SECONDS} seconds."
        )


def _file(settings: Settings, service: str) -> Path:
    return settings.folder("pulse") / f"{service}-{socket.gethostname()}"
