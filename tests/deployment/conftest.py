import os
import shutil

import pytest


@pytest.fixture(scope="session")
def compose():
    if not shutil.which("docker-compose"):
        pytest.skip("those that need docker-compose, which `.ci/run` installs. It needs no Docker.")


@pytest.fixture(scope="session")
def programs(compose):
    """The stack starts a Neo4j and a Redis of its own, from what `.ci/services` has fetched."""
    if "VOUCH_TEST_NEO4J_URI" not in os.environ:
        pytest.skip("those that need Neo4j. To run them: .ci/services uv run pytest")
