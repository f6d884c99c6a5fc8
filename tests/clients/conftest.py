"""One real server on the generated sample, shared by the client's tests."""

from threading import Thread

import pytest
from vouch_client import Client

from cli.sample import write_sample
from tests.clients.proxy import Proxy
from tests.support import Vouch, eventually


@pytest.fixture(scope="session")
def http(tmp_path_factory):
    """An administrator's plain HTTP client, to check what the one under test says and does."""
    folder = tmp_path_factory.mktemp("client")
    write_sample(folder / "sample")
    with Vouch(folder / "home") as vouch:
        vouch("import", folder / "sample")
        http = vouch.serve(vouch.key("admin"))
        eventually(lambda: http.get("/readyz").json()["snapshot"])
        yield http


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
