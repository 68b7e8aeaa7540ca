from tests.support.suites import run_suite, write_files

SUITE = """
    import chromadb, pytest
    from chromadb.config import Settings

    @pytest.mark.parametrize("turn", [1, 2])
    def test_starts_empty(chroma_client, turn):
        admin = chromadb.AdminClient(chroma_client.get_settings())
        assert [each["name"] for each in admin.list_databases() if "test-" in each["name"]] == [chroma_client.database]
        chroma_client.create_collection("notes").add(ids=["a"], embeddings=[[1.0]])
        chromadb.EphemeralClient(Settings(allow_reset=True))

    def test_closes_it(chroma_client):
        chroma_client.close()

    def test_fails(chroma_client):
        chroma_client.create_collection("notes")
        assert False
"""
OUTCOMES = {
    "test_starts_empty[1]": "passed",
    "test_starts_empty[2]": "passed",
    "test_closes_it": "passed",
    "test_fails": "failure",
}


def test_each_test_has_a_database_of_its_own(tmp_path):
    run = run_suite(write_files(tmp_path, {"test_a.py": SUITE}), "--chroma-isolate")
    assert run.outcomes == OUTCOMES, run.output
    assert "1 failed, 3 passed in" in run.output or "1 failed, 3 passed, " in run.output
    assert "ERROR" not in run.output


def test_on_a_server_nothing_is_left(tmp_path, server, production_is_unchanged):
    conftest = f"""
        import pytest
        from chromadb.config import Settings

        @pytest.fixture(scope="session")
        def chroma_client_settings():
            return Settings(
                chroma_api_impl="chromadb.api.fastapi.FastAPI",
                chroma_server_host="127.0.0.1",
                chroma_server_http_port={server.port},
            )
    """
    run = run_suite(write_files(tmp_path, {"test_a.py": SUITE, "conftest.py": conftest}), "--chroma-isolate")
    assert run.outcomes == OUTCOMES, run.output
    assert server.databases() == ["default_database", "latest"]
    assert production_is_unchanged()
