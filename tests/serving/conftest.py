import pytest

from tests.serving.servers import running


@pytest.fixture(scope="module")
def client():
    with running() as client:
        yield client
