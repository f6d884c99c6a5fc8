"""Tests use real stores. Neo4j and Redis are those that `.ci/services` names, if any."""

import fcntl
import gc
import os
import shutil
from pathlib import Path

import pytest

from cli.sample import write_sample
from graph.files import read
from graph.imports import run_import
from graph.installation import Installation
from graph.settings import Settings
from tests.browser import browser, page  # noqa: F401
from tests.support import Vouch, empty_neo4j, train

LONGEST = ("test_stack", "neo4j", "test_console", "test_commands", "test_widget", "test_openapi")

for name in [name for name in os.environ if name.startswith("VOUCH_")]:
    if not name.startswith("VOUCH_TEST_"):
        del os.environ[name]
os.environ["VOUCH_EMBEDDING_MODEL"] = "off"  # the few tests of the model ask for it
gc.set_threshold(50_000)  # by default, collecting takes a fifth of the time that imports do


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail if a test is left out")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests share a process if they share the one Neo4j or the client's server, or else a file."""
    for item in items:
        given = item.callspec.params.values() if hasattr(item, "callspec") else ()
        shared = "neo4j_uri" in item.fixturenames or any(value == "neo4j" for value in given)
        group = "client" if item.path.match("clients/test_python_*") else item.path.stem
        item.add_marker(pytest.mark.xdist_group("neo4j" if shared else group))
    items.sort(key=_turn)


def _turn(item):
    """The longest groups start first, so that the processes end together."""
    group = item.get_closest_marker("xdist_group").args[0]
    early, late = (bool(item.get_closest_marker(name)) for name in ("early", "late"))
    return (*LONGEST, group).index(group), late - early


def pytest_collection_finish():
    gc.freeze()  # the libraries stay, and need not be searched for garbage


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
def made_once(tmp_path_factory, worker_id):
    """A folder that the first process to want it fills, and that the others share."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    shared = Path(os.environ.get("VOUCH_TEST_SHARED", shared))  # with the warm-up of `.ci/run`

    def made(name, fill):
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (shared / name).exists():
                fill(draft := tmp_path_factory.mktemp("draft"))
                draft.rename(shared / name)
        return shared / name

    return made


@pytest.fixture(scope="session")
def sample_files(made_once):
    return made_once("sample", write_sample)


@pytest.fixture(scope="session")
def sample_home(made_once, sample_files):
    """The generated sample, imported and trained. Copy it before changing it."""

    def fill(home):
        with Installation(Settings(home=home)) as installation:
            run_import(installation, read([sample_files]))
            train(installation)

    return made_once("trained", fill)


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
