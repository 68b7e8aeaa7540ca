import pytest

from tests.support.chroma_server import chroma_server


@pytest.fixture(scope="package")
def _running(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def server(_running):
    """An empty one."""
    _running.client().reset()
    return _running
