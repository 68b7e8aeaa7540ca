import pytest

from tests.support.chroma_server import chroma_server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def stock(shared_server):
    """Returns the server to production's data alone, and gives a function that says whether that is unchanged."""

    def restock():
        shared_server.client().reset()
        shared_server.admin().create_database("latest")
        for database, name in [
            ("default_database", "notes"),
            ("default_database", "contest_entries"),
            ("latest", "notes"),
        ]:
            collection = shared_server.client(database).create_collection(name)
            collection.add(ids=["a", "b"], documents=["first", "second"], embeddings=[[0.0, 1.0], [1.0, 0.0]])
        before = production()
        return lambda: production() == before

    def production():
        return [shared_server.contents(database) for database in ("default_database", "latest")]

    return restock


@pytest.fixture
def production_is_unchanged(stock):
    return stock()


@pytest.fixture
def server(shared_server, production_is_unchanged):
    return shared_server
