import pytest

from tests.oracle.runs import fork_server


@pytest.fixture(scope="session")
def server():
    with fork_server() as run:
        yield run
