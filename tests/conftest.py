"""Tests use real stores. Neo4j and Redis are those that `.ci/services` names, if any."""

import os
import shutil

import pytest

from cli.sample import write_sample
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.settings import Settings
from tests.browser import browser, page  # noqa: F401
from tests.support import Vouch, empty_neo4j, train

LONGEST = ("test_stack", "neo4j", "test_console")

for name in [name for name in os.environ if name.startswith("VOUCH_")]:
    if not name.startswith("VOUCH_TEST_"):
        del os.environ[name]
os.environ["VOUCH_EMBEDDING_MODEL"] = "off"  # the few tests of the model ask for it


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail if a test is left out")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests share a process if they share the one Neo4j, or else a file."""
    for item in items:
        given = item.callspec.params.values() if hasattr(item, "callspec") else ()
        shared = "neo4j_uri" in item.fixturenames or any(value == "neo4j" for value in given)
        item.add_marker(pytest.mark.xdist_group("neo4j" if shared else item.path.stem))
    # The longest start first, so that the processes end together.
    items.sort(key=lambda item: item.get_closest_marker("xdist_group").args[0] not in LONGEST)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--forbid-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter):
    if skipped := terminalreporter.stats.get("skipped"):
        terminalreporter.write_line(f"Left out {len(skipped)} tests:")
        for reason in sorted({report.longrepr[2] for report in skipped}):
            terminalreporter.write_line(f"  {reason.removeprefix('Skipped: ')}")


@pytest.fixture
def neo4j_uri():
    """An empty Neo4j."""
    if not (uri := os.environ.get("VOUCH_TEST_NEO4J_URI")):
        pytest.skip("those that need Neo4j. To run them: .ci/services uv run pytest")
    empty_neo4j(uri)
    return uri


@pytest.fixture(params=["sqlite", "neo4j"])
def site(request, tmp_path):
    """An empty installation, on each store in turn."""
    uri = request.getfixturevalue("neo4j_uri") if request.param == "neo4j" else None
    with Installation(Settings(home=tmp_path / "home", neo4j_uri=uri)) as installation:
        yield installation


@pytest.fixture
def embedded(tmp_path):
    """An empty installation on the embedded store."""
    with Installation(Settings(home=tmp_path / "embedded")) as installation:
        yield installation


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    write_sample(folder := tmp_path_factory.mktemp("sample"))
    return folder


@pytest.fixture(scope="session")
def sample_home(tmp_path_factory, sample_files):
    """The generated sample, imported and trained. Copy it before changing it."""
    with Installation(Settings(home=tmp_path_factory.mktemp("trained"))) as installation:
        run_import(installation, read([sample_files]))
        train(installation)
    return installation.settings.home


@pytest.fixture
def trained(tmp_path, sample_home):
    """An installation of its own that holds the trained sample."""
    home = shutil.copytree(sample_home, tmp_path / "trained")
    with Installation(Settings(home=home)) as installation:
        yield installation


@pytest.fixture
def vouch(tmp_path):
    """The `vouch` command, with a home of its own."""
    with Vouch(tmp_path / "vouch") as command:
        yield command
