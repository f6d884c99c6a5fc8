"""The OpenAPI document tells the truth, and no request that it suggests gets a 5xx."""

import subprocess
import sys
from pathlib import Path

from tests.support import hold_up
from workers.queue import EVALUATING

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_fault(vouch, trained, tmp_path):
    # Jobs that it asks for wait behind these, or the server would train from start to end.
    hold_up(trained, "upkeep", EVALUATING)
    vouch.home = trained.settings.home
    vouch.settings = {"train_gap_minutes": 60, "job_lease_seconds": 3600}
    key = vouch.key("admin")
    url = vouch.serve(key).base_url
    # Known ids, most of the time, take the requests past the 404s.
    (tmp_path / "schemathesis.toml").write_text(
        """
        [dictionaries.ids]
        values = ["alice", "noor", "org.example.dosewise", "org.example.gemcascade"]
        [parameters]
        "path.id" = { dictionary = "ids", probability = 0.6 }
        """
    )
    options = {
        "--header": f"Authorization: Bearer {key}",
        "--checks": CHECKS,
        "--phases": "examples,coverage,fuzzing",
        "--max-examples": 12,
        "--seed": 1,
        "--generation-database": "none",
        "--exclude-path-regex": "^/v1/(backup|export)",  # they take no input, and are slow
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    command += [f"{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
