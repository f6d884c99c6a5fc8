"""Running `vouch` in a new process that has the libraries loaded, and none of Vouch's own code.

Loading them is most of what a short command costs.
"""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_LIBRARIES = (
    *("cryptography.fernet", "fsspec", "numpy", "orjson", "phonenumbers", "polars"),
    *("pydantic_settings", "rich.progress", "typer"),
)
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, *_LIBRARIES])


def run_forked(command, environment, timeout):
    """As `subprocess.run` would, capturing text."""
    with TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _PROCESSES.Process(target=_main, args=(command, environment, outputs))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            process.join()
            raise subprocess.TimeoutExpired(command, timeout)
        texts = [path.read_text() for path in outputs]
    return subprocess.CompletedProcess(command, process.exitcode, *texts)


def _main(command, environment, outputs):
    for descriptor, path in enumerate(outputs, 1):
        with path.open("w") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = [*map(str, command)]

    from cli.main import main

    main()
