import pytest

from tests.support import Api


@pytest.fixture
def api(trained):
    return Api(trained)
