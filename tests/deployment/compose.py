"""docker-compose.yml, as Compose itself reads it."""

import json
import os
import secrets
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
SECRETS = ("NEO4J_PASSWORD", "REDIS_PASSWORD", "VOUCH_SECRET")


def read_services(folder, **variables):
    """With a `.env` in `folder` that holds new secrets and these variables."""
    variables = {name: secrets.token_hex(24) for name in SECRETS} | variables
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    files = ("--file", ROOT / "docker-compose.yml", "--project-directory", folder)
    done = subprocess.run(
        ["docker-compose", *files, "config", "--format", "json"],
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)["services"]
