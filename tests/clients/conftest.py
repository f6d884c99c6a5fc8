"""One real server on the generated sample, shared by the client's tests."""

import shutil
from threading import Thread

import pytest
from vouch_client import Client

from graph.installation import Installation
from graph.settings import Settings
from tests.clients.proxy import Proxy
from tests.support import Vouch, hold_up


@pytest.fixture(scope="session")
def http(tmp_path_factory, sample_home):
    """An administrator's plain HTTP client, to check what the one under test says and does."""
    home = shutil.copytree(sample_home, tmp_path_factory.mktemp("client") / "home")
    with Installation(Settings(home=home)) as site:
        hold_up(site, "segments")  # a run that is asked for goes no further than the tests wait
    with Vouch(home, train_gap_minutes=600, job_lease_seconds=3600) as vouch:
        yield vouch.serve(vouch.key("admin"))


@pytest.fixture(scope="session")
def url(http):
    return str(http.base_url)


@pytest.fixture(scope="session")
def key(http):
    return http.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture(scope="session")
def client(url, key):
    with Client(url, key) as client:
        yield client


@pytest.fixture
def proxy(http):
    with Proxy(http) as proxy:
        Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def proxied(proxy, key):
    with Client(proxy.url, key, retries=2) as client:
        yield client
